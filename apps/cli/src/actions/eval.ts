import { randomUUID } from 'node:crypto';
import { asText, type CaseResult, MAX_EXPERIMENT_RUNS, toNanos, toUsd } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import { ToolRegistry } from '@belay/sdk';
import { explainMissing } from '../agents/missing.ts';
import type { Exported } from '../agents/modules.ts';
import { type Connection, withBelay } from '../connection.ts';
import { findBaseline, hasPassed, regressionTest } from '../evals/baseline.ts';
import { Evaluation, variantsOf } from '../evals/evaluation.ts';
import { junitOf } from '../evals/junit.ts';
import { percentOf, printExperiment } from '../evals/report.ts';
import { type Case, casesOf, readSuite, type Suite } from '../evals/suite.ts';
import { refuseMisspeltTools } from '../evals/tool-names.ts';
import { Failure } from '../exit.ts';
import { whileServing } from '../following/serving.ts';
import type { ConnectionOptions } from '../places.ts';
import { counted } from '../terminal/formats.ts';
import { printList } from '../terminal/lists.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { writeText } from '../text-file.ts';

interface Options extends ConnectionOptions {
  model?: string[];
  agentVersion?: number[];
  budget?: string;
  concurrency?: number;
  threshold?: number;
  baseline?: string;
  maxRegressions: number;
  junit?: string;
  out?: string;
  check?: boolean;
}

function withFlags(suite: Suite, options: Options): Suite {
  const { model: models = suite.models, agentVersion: versions = suite.versions } = options;
  const { concurrency = suite.concurrency, threshold = suite.threshold } = options;
  if (suite.own && versions)
    throw new Failure(
      'usage',
      "versions: They are of a saved agent. Give the suite that agent's name.",
    );
  const budget = { ...suite.budget, ...(options.budget && { usd: options.budget }) };
  return { ...suite, models, versions, concurrency, threshold, budget };
}

/** No stubbed tool is served, so that an eval takes no call of a real run. */
function servedFor({ own, liveTools }: Suite): Exported | undefined {
  if (!own?.tools) return undefined;
  const offered = [own, ...(own.team ?? [])].flatMap(({ definition }) => definition.tools);
  const isNeeded = (name: string): boolean =>
    liveTools.some((pattern) => matchesGlob(pattern, name)) ||
    !offered.some((tool) => tool.name === name);
  const tools = new ToolRegistry(
    [...own.tools].filter(({ definition }) => isNeeded(definition.name)),
  );
  return { agents: [{ ...own, tools }], isDefault: true };
}

function progressOf(terminal: Terminal, total: number): (result: CaseResult) => void {
  let done = 0;
  let passed = 0;
  let nanos = 0n;
  terminal.status(`Running ${counted(total, 'case')}`);
  return (result) => {
    done++;
    if (hasPassed(result)) passed++;
    nanos += toNanos(result.costUsd);
    terminal.status();
    terminal.progress(`${done} of ${total} done, ${passed} passed, $${toUsd(nanos)}`);
  };
}

async function conduct(
  terminal: Terminal,
  connection: Connection,
  suite: Suite,
  cases: Case[],
): Promise<Evaluation> {
  const { belay } = connection;
  const { name, agent, own } = suite;
  const variants = variantsOf(suite);
  const total = cases.length * variants.length;
  if (total > MAX_EXPERIMENT_RUNS)
    throw new Failure(
      'invalid',
      `These are ${total} runs, and an eval takes ${MAX_EXPERIMENT_RUNS}. Split the suite.`,
    );
  if (!own) await belay.agent(agent).catch(explainMissing(connection, agent));
  await refuseMisspeltTools(belay, suite, cases);
  const evaluation = new Evaluation(
    belay,
    suite,
    `${name.slice(0, 100)}-${randomUUID().slice(0, 8)}`,
  );
  await whileServing(
    terminal,
    connection,
    servedFor(suite),
    (signal) => evaluation.run(cases, variants, signal, progressOf(terminal, total)),
    evaluation.id,
  ).catch((error: unknown) => {
    const runs = connection.command(`runs --label experiment=${evaluation.id}`);
    // Half a suite has no pass rate, and must not become the next baseline.
    if (evaluation.results.length > 0)
      terminal.hint(`No experiment is stored. Its runs are: ${runs}`);
    throw error;
  });
  return evaluation;
}

function faultsOf(
  results: CaseResult[],
  threshold = 0,
  regressions: number,
  allowed: number,
): string[] {
  const variants = [...new Set(results.map(({ variant }) => variant))].map((name) => {
    const own = results.filter(({ variant }) => variant === name);
    return { name, cases: own.length, passed: own.filter(hasPassed).length };
  });
  const low = variants.filter(({ passed, cases }) => passed / cases < threshold);
  return [
    ...low.map(
      ({ name, passed, cases }) =>
        `${name} passes ${percentOf(passed / cases)}, under the threshold of ${percentOf(threshold)}.`,
    ),
    ...(regressions > allowed
      ? [`${counted(regressions, 'case')} passed in the baseline, and now failed.`]
      : []),
  ];
}

export async function evaluate(terminal: Terminal, options: Options, file: string): Promise<void> {
  const suite = withFlags(await readSuite(file), options);
  const known = suite.sources.every(Array.isArray) ? await casesOf(suite) : undefined;
  const list = (items: Case[]): void =>
    printList(terminal, { items, next: null }, '', {
      case: ({ name }) => name,
      calls: ({ calls }) => calls?.map(({ tool }) => tool).join(', '),
      expected: ({ expected, error }) => error ?? asText(expected ?? ''),
    });
  if (known && options.check) return list(known);

  const work = async (connection: Connection): Promise<void> => {
    const { belay, isBrief, url } = connection;
    const cases =
      known ?? (await terminal.during('Reading past runs', () => casesOf(suite, belay)));
    if (options.check) return list(cases);
    const baseline = options.baseline
      ? await findBaseline(belay, options.baseline, suite.name)
      : undefined;
    if (options.baseline && !baseline)
      terminal.hint(
        'No earlier experiment of the suite has passed, so this one is compared with none.',
      );
    const hasRegressed = baseline && regressionTest(baseline, cases, variantsOf(suite));

    const { id, judgeUsd, results } = await conduct(terminal, connection, suite, cases);
    const regressions = hasRegressed ? results.filter(hasRegressed) : [];
    const faults = faultsOf(results, suite.threshold, regressions.length, options.maxRegressions);
    const experiment = await belay.experiments.save(id, {
      suite: suite.name,
      agent: suite.agent,
      judgeUsd,
      results,
      hasFailed: faults.length > 0,
    });
    terminal.answer({ ...experiment, regressions }, () =>
      printExperiment(terminal, experiment, hasRegressed),
    );
    if (!isBrief) terminal.hint(`In the console: ${url}/#/experiments/${experiment.id}`);
    if (options.junit) writeText(options.junit, junitOf(experiment));
    if (options.out)
      writeText(options.out, `${JSON.stringify({ v: 1, ...experiment }, null, 2)}\n`);
    if (faults.length > 0) throw new Failure('check_failed', faults.join('\n'));
  };
  await withBelay(terminal, options, work, {
    makesFolder: true,
    savesAgentFiles: !suite.own,
    retrySeconds: 30,
  });
}
