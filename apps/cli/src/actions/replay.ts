import { refuseFile } from '@belay/config';
import { asText, messageOf, parseLeniently, type Replay, RunExport } from '@belay/messages';
import type { AgentDefinition } from '@belay/messages';
import { replayRun } from '@belay/runtime';
import { errorsOf } from '../agents/files.ts';
import { definitionIn } from '../agents/choice.ts';
import { configFileOf } from '../config-file.ts';
import { connected, withBelay } from '../connection.ts';
import { Failure } from '../exit.ts';
import type { ConnectionOptions } from '../places.ts';
import { counted, shellWord } from '../terminal/formats.ts';
import { printFacts } from '../terminal/table.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { styled } from '../terminal/text.ts';
import { readText, writeText } from '../text-file.ts';

type Options = ConnectionOptions & { agentVersion?: number; ignorePrompt?: boolean };

export const exportRun = connected(
  async ({ belay, terminal }, { out }: { out?: string }, id: string) => {
    const text = JSON.stringify(await belay.exportRun(id));
    if (!out) return terminal.print(text);
    writeText(out, `${text}\n`);
    terminal.answer({ runId: id, file: out }, () => terminal.print(`Wrote ${out}.`));
    terminal.hint("It holds the run's input, context and results, unmasked.");
  },
);

function readExport(file: string): RunExport {
  const text = readText(file);
  try {
    return parseLeniently(RunExport, JSON.parse(text));
  } catch (error) {
    const hint = 'Write it with "belay runs export RUN --out FILE".';
    if (error instanceof SyntaxError)
      throw new Failure('invalid', `${file}: ${messageOf(error)}. ${hint}`);
    throw refuseFile(file, [...errorsOf(error, file), { path: '', message: hint }]);
  }
}

/** With a file for each, no server is asked. */
async function materials(
  terminal: Terminal,
  options: Options,
  target: string,
  file?: string,
): Promise<[RunExport, { definition: AgentDefinition; version?: number }]> {
  const own = /\.json$|[/\\]/i.test(target) ? readExport(target) : undefined;
  if (own && file) return [own, { definition: await definitionIn(file, own.run.agent) }];
  return withBelay(terminal, options, async ({ belay }) => {
    const exported = own ?? (await belay.exportRun(target));
    const { agent } = exported.run;
    if (file) return [exported, { definition: await definitionIn(file, agent) }];
    return [exported, await belay.agent(agent, { version: options.agentVersion })];
  });
}

function show(terminal: Terminal, { steps, difference, promptChanges }: Replay): void {
  for (const { path, from, to } of promptChanges) {
    terminal.print(styled('yellow', 'The prompt has changed.'));
    printFacts(terminal, { in: path, then: asText(from ?? '(none)'), now: asText(to ?? '(none)') });
  }
  if (!difference)
    return terminal.print(styled('green', `No difference in ${counted(steps, 'step')}.`));
  terminal.print(styled('yellow', `It first differs at step ${difference.step} of ${steps}.`));
  printFacts(terminal, { then: difference.recorded, now: difference.replayed });
}

export async function replay(
  terminal: Terminal,
  options: Options,
  target: string,
  file?: string,
): Promise<void> {
  if (file && options.agentVersion)
    throw new Failure('usage', "Give either an agent's file or --agent-version.");
  const [exported, { definition, version }] = await materials(terminal, options, target, file);
  const found = await replayRun(exported, definition, configFileOf(options));
  terminal.answer(found, () => show(terminal, found));
  const { runId, difference, promptChanges } = found;
  const agent = file ? shellWord(file) : `--agent-version ${version}`;
  if (difference)
    throw new Failure(
      'check_failed',
      `The run differs. To go on live from there: belay runs fork ${runId} ${agent} --seq ${difference.seq}`,
    );
  if (promptChanges.length > 0 && !options.ignorePrompt)
    throw new Failure(
      'check_failed',
      'A model may answer the new prompt differently. Try it with "belay runs fork" or "belay eval".',
    );
}
