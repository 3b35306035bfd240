import { hash } from 'node:crypto';
import {
  type BodyEnding,
  type BodyRound,
  type BodyStop,
  canonicalJson,
  MAX_OPEN_STEPS,
  messageOf,
} from '@belay/messages';
import type { ToolContext } from '../tool.ts';
import { asJson, guardUnstored } from './json.ts';
import { inOwnTurn, type Rejections } from './own-turn.ts';
import { Races } from './races.ts';
import { isAwaited, watched } from './watched.ts';

/** A step of an async workflow has failed. `code` is that of its call, or the one that its child ended with. */
export class StepError extends Error {
  override readonly name = 'StepError';

  constructor(
    readonly step: string,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export interface Proposal {
  tool: string;
  arguments: object;
  label: string;
  isWait?: boolean;
  isChild?: boolean;
  /** Of a wait that is withdrawn once the body has left it. */
  loser?: { isLeft(): boolean; withdraw(): void };
  /** Makes of its result what the body gets. */
  read?(result: unknown): unknown;
  /** Of a step of the body's own. */
  work?(context: ToolContext): unknown;
}

interface Step extends Proposal {
  mark: string;
  isAwaited(): boolean;
  settle: { resolve(result: unknown): void; reject(error: unknown): void };
}

const NOT_OF_FLOW =
  'The body has awaited something that does not come from flow. Put that in flow.step().';
const ENDED_EARLY =
  'The body returned while it had more steps to take. Await them, with Promise.all(items.map(...)) in place of forEach.';
const MAX_MESSAGE = 4000;

function failureOf(error: unknown): BodyEnding {
  const isOfStep = error instanceof StepError;
  const what = isOfStep ? `The step "${error.step}" failed with ${error.code}` : 'The body threw';
  const message = `${what}: ${messageOf(error)}`.slice(0, MAX_MESSAGE);
  return { failure: { message, code: isOfStep ? error.code : undefined } };
}

/**
 * A body that is suspended between two rounds. In a round its promises are settled in the recorded
 * order, and it runs until nothing is left to do, so every worker comes to the same steps.
 */
export class Execution {
  /** Of each round that it has heard. */
  readonly times: number[] = [];
  /** Where the last round has left it. */
  stop: BodyStop = { steps: [] };
  readonly open = new Map<number, Step>();
  readonly races = new Races();
  private readonly queued: Step[] = [];
  private readonly unhandled: Rejections = new Map();
  /** The steps that have failed, and that the body had not awaited by then. */
  private readonly unseen: Rejections = new Map();
  private started = 0;
  private draws = 0;
  private isInRound = false;
  private ending?: BodyEnding;
  /** The steps that it began in its last round, and the calls that it never awaited. It ends only after them. */
  private unawaited?: Set<Step>;
  /** Only those have ended in this round, so a new step follows one of them, and no loser of a race. */
  private followsUnawaited = false;

  constructor(
    private readonly seed: string,
    private readonly begin: (execution: Execution, input: unknown) => Promise<unknown>,
  ) {}

  /** The number that the next step will have. */
  get nextStep(): number {
    return this.started + this.queued.length;
  }

  propose(proposal: Proposal): Promise<unknown> {
    this.requireRound();
    const args = asJson(proposal.arguments);
    const mark = `${proposal.label} #${hash('sha256', canonicalJson([proposal.tool, args]), 'base64url').slice(0, 11)}`;
    if (this.followsUnawaited && this.ending && 'output' in this.ending)
      this.ending = { failure: { message: `${ENDED_EARLY} The next was "${proposal.label}".` } };
    const promise: Promise<unknown> = new Promise((resolve, reject) => {
      if (!this.unawaited)
        this.queued.push({
          ...proposal,
          arguments: args,
          mark,
          isAwaited: () => isAwaited(promise),
          settle: { resolve, reject },
        });
    }).then(proposal.read);
    // It may fail before the body comes to await it.
    promise.catch((error: unknown) => {
      if (!proposal.isWait && !isAwaited(promise)) this.unseen.set(promise, error);
    });
    return watched(promise);
  }

  now(): number {
    this.requireRound();
    return this.times.at(-1) as number;
  }

  /** 32 bytes, which are the same in every replay. */
  draw(): Buffer {
    this.requireRound();
    return hash('sha256', `${this.seed} ${this.draws++}`, 'buffer');
  }

  /** How the steps that it proposed last differ from those that its run has taken, if they do. */
  differenceFrom({ marks, withdrawn = [] }: BodyRound): string | undefined {
    const { steps, ending } = this.stop;
    const length = Math.max(marks.length, steps.length, Number(ending !== undefined));
    const i = Array.from({ length }).findIndex((_, n) => !steps[n] || steps[n].mark !== marks[n]);
    if (i < 0 && withdrawn.join() === (this.stop.withdrawn ?? []).join()) return undefined;
    if (i < 0) return `After step ${this.started} of the run, this code leaves other waits behind.`;
    const [then, now] = [marks[i]?.replace(/ #\S+$/, ''), steps[i]?.label];
    const does =
      now === undefined
        ? ending && 'failure' in ending
          ? `fails there. ${ending.failure.message}`
          : `${ending ? 'ends' : 'takes no step'} there.`
        : then === now
          ? 'gives it other arguments.'
          : `takes "${now}" there.`;
    return `Step ${this.started - steps.length + i + 1} of the run was ${then ? `"${then}"` : 'not taken yet'}, and this code ${does}`;
  }

  async hear({ at, input, outcomes }: Omit<BodyRound, 'marks'>): Promise<void> {
    const ended = outcomes.map(({ step }) => this.open.get(step));
    this.followsUnawaited =
      ended.length > 0 && ended.every((step) => step && this.unawaited?.has(step));
    // In one turn, an event with a `then` would lose its race to a sleep that ended after it.
    const turns = ended.some((step) => step?.isWait) ? outcomes.map((one) => [one]) : [outcomes];
    const isFirst = this.times.push(at) === 1;
    for (const turn of turns) {
      const work = (): void => {
        this.isInRound = true;
        if (isFirst) void this.run(input);
        this.settle(turn);
      };
      await inOwnTurn(work, this.unhandled, this.races.watch());
      this.isInRound = false;
    }
    this.stop = this.stopped();
  }

  private settle(outcomes: BodyRound['outcomes']): void {
    for (const { step: index, result, error } of outcomes) {
      const step = this.open.get(index);
      this.open.delete(index);
      const failure =
        error && new StepError(step?.label ?? '', error.cause ?? error.code, error.message);
      // Nothing would catch it.
      if (failure && step && this.unawaited?.has(step)) this.ending = failureOf(failure);
      else if (failure) step?.settle.reject(failure);
      else step?.settle.resolve(step.isWait ? result : guardUnstored(result, step.label));
    }
  }

  private async run(input: unknown): Promise<void> {
    try {
      this.ending = { output: asJson(await this.begin(this, input)) };
    } catch (error) {
      this.ending = failureOf(error);
    }
    if (!this.isInRound) this.ending = { failure: { message: NOT_OF_FLOW } };
  }

  private stopped(): BodyStop {
    if (this.races.fault) this.ending = { failure: { message: this.races.fault } };
    // Until it ends, the body may yet await a lane or a step that has failed.
    if (this.ending && 'output' in this.ending) {
      const [lost] = [...this.unhandled, ...[...this.unseen].filter(([one]) => !isAwaited(one))];
      if (lost) this.ending = failureOf(lost[1]);
    }
    if (this.ending && 'failure' in this.ending) return { steps: [], ending: this.ending };
    if (this.ending)
      this.unawaited ??= new Set([
        ...this.queued.filter(({ isWait }) => !isWait),
        ...[...this.open.values()].filter((one) => !one.isWait && !one.isChild && !one.isAwaited()),
      ]);
    const withdrawn = this.withdrawLosers();
    const isPending = (step: Step): boolean => this.unawaited?.has(step) ?? true;
    const isOpen = this.queued.some(isPending) || [...this.open.values()].some(isPending);
    if (!isOpen) return { steps: [], ending: this.ending ?? { failure: { message: NOT_OF_FLOW } } };

    const steps = this.queued.splice(0, MAX_OPEN_STEPS - this.open.size);
    for (const step of steps) this.open.set(this.started++, step);
    if (steps.length > 0) withdrawn.push(...this.withdrawLosers());
    return {
      ...(withdrawn.length > 0 && { withdrawn }),
      steps: steps.map(({ tool, arguments: args, mark, label }) => ({
        tool,
        arguments: args,
        mark,
        label,
      })),
    };
  }

  private withdrawLosers(): number[] {
    const withdrawn: number[] = [];
    for (const [index, { loser }] of this.open) {
      if (!loser?.isLeft()) continue;
      loser.withdraw();
      this.open.delete(index);
      withdrawn.push(index);
    }
    return withdrawn;
  }

  private requireRound(): void {
    if (!this.isInRound) throw new Error(`${NOT_OF_FLOW} Inside a step, do not use flow.`);
  }
}
