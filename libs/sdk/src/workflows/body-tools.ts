import { hash } from 'node:crypto';
import {
  type BodyAhead,
  type BodyRound,
  canonicalJson,
  type ClaimedCall,
  messageOf,
  parseWith,
  ToolDefinition,
} from '@belay/messages';
import { LRUCache } from 'lru-cache';
import { Declined, type Passed, type Tool, type ToolContext, ToolError } from '../tool.ts';
import { AsyncFlow } from './async-flow.ts';
import { Execution } from './execution.ts';
import { checkResult } from './json.ts';

type Body = (flow: AsyncFlow, input: unknown) => Promise<unknown>;

/** A body that is not kept is replayed, so these only bound memory. A run's size is that of its rounds. */
const KEPT = { max: 10_000, maxSize: 128 * 2 ** 20, ttl: 600_000 };

interface Kept {
  execution?: Execution;
  size: number;
  /** It has had to begin again. If running ahead was the cause, it would have to at every step. */
  staysBehind?: boolean;
  /** A run's calls take turns with its execution. */
  turn: Promise<unknown>;
}

function inTurn<Result>(kept: Kept, work: () => Promise<Result>): Promise<Result> {
  const result = kept.turn.then(work);
  kept.turn = result.catch(() => undefined);
  return result;
}

/** Brings a workflow's bodies to where their runs are. It keeps them suspended, so each round is heard once. */
class Executions {
  private readonly kept = new LRUCache<string, Kept>(KEPT);

  constructor(
    private readonly body: Body,
    private readonly stepTool: string,
  ) {}

  /** An execution that has heard more than the call serves only if `mayBeAhead` says so. */
  use<Result>(
    context: ToolContext,
    { replay, readRounds }: Passed,
    read: (execution: Execution) => Result,
    mayBeAhead?: (execution: Execution) => boolean,
  ): Promise<Result> {
    if (!replay || !readRounds) throw new ToolError('Only its workflow can call this.');
    const { seed, count, at, recent } = replay;
    const kept = this.kept.get(seed) ?? { size: 1, turn: Promise.resolve() };
    this.kept.set(seed, kept, { size: kept.size });

    const roundsFrom = async (from: number): Promise<BodyRound[]> =>
      count - from <= recent.length
        ? recent.slice(from - count)
        : readRounds(from).catch((error: unknown) => {
            throw new Declined(`Its history could not be read. ${messageOf(error)}`);
          });
    const work = async (): Promise<Result> => {
      let { execution } = kept;
      kept.execution = undefined;
      const heard = execution?.times.length ?? 0;
      // After a restore from a backup, a run may have gone another way than the one that is kept.
      if (
        execution &&
        heard >= count &&
        (execution.times[count - 1] !== at || (heard > count && !mayBeAhead?.(execution)))
      )
        execution = this.beginAgain(seed, context, kept);
      execution ??= this.begin(seed, context, kept);
      while (execution.times.length < count) {
        const rounds = await roundsFrom(execution.times.length);
        if (execution.times.length > 0 && rounds[0]?.after !== execution.times.at(-1))
          execution = this.beginAgain(seed, context, kept);
        else for (const round of rounds) await this.tell(execution, round, kept);
      }
      this.keep(seed, kept, execution);
      return read(execution);
    };
    return inTurn(kept, work);
  }

  /** Tells a body the result of its only open step, as its run is about to. If the run tells it otherwise, it begins again. */
  async runAhead(
    { replay, arguments: { step }, attempt }: ClaimedCall,
    result: unknown,
    tookMs: number,
  ): Promise<BodyAhead | undefined> {
    const kept = replay && this.kept.get(replay.seed);
    if (!kept || kept.staysBehind) return undefined;
    const { seed, count, at: after, now } = replay;
    return inTurn(kept, async () => {
      const { execution } = kept;
      if (execution?.times.length !== count || execution.times.at(-1) !== after) return undefined;
      if (execution.open.size > 1 || !execution.open.has(step as number)) return undefined;
      // A round is known by its time, and no other try of this step has this fraction.
      const at = Math.floor(Math.max(now + tookMs, after)) + 1 / (attempt + 1);
      const outcomes = JSON.stringify([{ step, result }]);
      kept.size += outcomes.length;
      await execution.hear({ at, outcomes: JSON.parse(outcomes) });
      this.keep(seed, kept, execution);
      return { count, at, heard: hash('sha256', outcomes), stop: execution.stop };
    });
  }

  private keep(seed: string, kept: Kept, execution: Execution): void {
    kept.execution = execution;
    // The cache weighs only an entry that is new.
    this.kept.delete(seed);
    if (!execution.stop.ending) this.kept.set(seed, kept, { size: kept.size });
  }

  private beginAgain(seed: string, context: ToolContext, kept: Kept): Execution {
    kept.staysBehind = true;
    return this.begin(seed, context, kept);
  }

  private begin(seed: string, { user, labels, context }: ToolContext, kept: Kept): Execution {
    kept.size = 1;
    return new Execution(seed, (execution, input) =>
      this.body(new AsyncFlow(execution, this.stepTool, { user, labels, context }), input),
    );
  }

  private async tell(execution: Execution, round: BodyRound, kept: Kept): Promise<void> {
    const difference = execution.differenceFrom(round);
    if (difference)
      throw new Declined(
        `${difference} Run a worker with the old code until this run has ended. Take time and random numbers only from flow.`,
      );
    kept.size += JSON.stringify(round).length;
    await execution.hear(round);
  }
}

function served(name: string, readOnly: boolean, run: Tool['run']): Tool {
  const definition = parseWith(ToolDefinition, { name, readOnly });
  return { definition, timeoutSeconds: undefined, schemaDigest: '', run };
}

/** What a worker serves for an async workflow. */
export function bodyTools(names: { tool: string; stepTool: string }, body: Body): Tool[] {
  let executions = new Executions(body, names.stepTool);
  const forget = (): void => void (executions = new Executions(body, names.stepTool));
  const stepTool = served(names.stepTool, false, async (args, context, passed = {}) => {
    const { step: index, readOnly = false } = args as { step: number; readOnly?: boolean };
    const stepOf = ({ open }: Execution) => open.get(index);
    const step = await executions.use(context, passed, stepOf, (one) => one.open.has(index));
    if (step?.work && canonicalJson(step.arguments) === canonicalJson(args)) {
      const result = await step.work(context);
      checkResult(result, readOnly);
      return result;
    }
    if (passed.isApproved && step?.work)
      throw new ToolError(
        'A step of a body takes no arguments, so none can be changed. It did not run.',
      );
    throw new Declined(
      `Step ${index + 1} of the run is not this code's. Run a worker with the old code until this run has ended.`,
    );
  });
  return [
    served(names.tool, true, (_none, context, passed = {}) =>
      executions.use(context, passed, ({ stop }) => stop),
    ),
    { ...stepTool, forget, runAhead: (...args) => executions.runAhead(...args) },
  ];
}
