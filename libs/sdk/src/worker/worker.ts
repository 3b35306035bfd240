import { setTimeout as sleep } from 'node:timers/promises';
import { Claim, type ClaimedCall, MAX_WORKER_BATCH, parseWith } from '@belay/messages';
import { refuse } from '../checks.ts';
import { ToolRegistry } from '../registry.ts';
import type { Tool } from '../tool.ts';
import type { Transport } from '../transport.ts';
import { Heartbeats } from './heartbeats.ts';
import type { RunAgent } from './inner-runs.ts';
import { type Outcome, perform, unknownOutcome } from './perform.ts';
import { Settler } from './settler.ts';

/** Together under the shortest lease and its grace, so that a call whose answer is lost is claimed again in time. */
const CLAIM_WAIT_SECONDS = 5;
const CLAIM_MARGIN_MS = 4000;
const SECOND_LOOK_AFTER_MS = 5000;
const PAUSE_AFTER_ERROR_MS = 3000;

export interface WorkerOptions {
  tools: Iterable<Tool>;
  /** Takes only these agents' calls. Default: those of every agent that the key may have. */
  agents?: string[];
  /** @internal Takes only the calls of runs that were started with it. */
  draft?: string;
  /** @internal And others that have waited this long. */
  othersAfterSeconds?: number;
  /** How many calls may run at once. Default: 10. */
  concurrency?: number;
  /** With false it takes calls only in `runOnce()`. Default: true. */
  start?: boolean;
  /** Told of faults that the worker outlives, such as a tool that threw. Default: `console.error`. */
  onError?(error: unknown): void;
}

export const WORKER_KEYS: Record<keyof WorkerOptions, true> = {
  tools: true,
  agents: true,
  draft: true,
  othersAfterSeconds: true,
  concurrency: true,
  start: true,
  onError: true,
};

interface Running {
  done: Promise<void>;
  /** Aborts the tool's signal, and reports its outcome as unknown. */
  giveUp(why: string): void;
}

export class Worker {
  readonly tools: ToolRegistry;
  private readonly concurrency: number;
  private readonly onError: (error: unknown) => void;
  private readonly running = new Set<Running>();
  private readonly stopping = new AbortController();
  private readonly heartbeats: Heartbeats;
  private readonly settler: Settler;
  private readonly claiming: Promise<void> | undefined;
  private readonly interest: Pick<Claim, 'agents' | 'draft' | 'othersAfterSeconds'>;
  private readonly secondLooks = new Set<Promise<unknown>>();
  private isRetired = false;
  private innerRuns = 0;
  private settling = 0;
  private onRoom: (() => void) | undefined;

  /** @internal */
  constructor(
    private readonly transport: Transport,
    {
      tools,
      agents,
      draft,
      othersAfterSeconds,
      concurrency = 10,
      start = true,
      onError = console.error,
    }: WorkerOptions,
    private readonly runAgent: RunAgent,
  ) {
    this.tools = new ToolRegistry(tools);
    if (this.tools.names().length === 0) refuse('tools', 'Give at least one.');
    if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > MAX_WORKER_BATCH)
      refuse('concurrency', `Give a whole number from 1 to ${MAX_WORKER_BATCH}.`);
    this.interest = {
      ...parseWith(Claim.pick({ agents: true }), { agents }),
      draft,
      othersAfterSeconds,
    };
    this.concurrency = concurrency;
    this.onError = onError;
    this.heartbeats = new Heartbeats(transport, onError);
    this.settler = new Settler(transport, onError, this.stopping.signal);
    this.claiming = start ? this.claimUntilStopped() : undefined;
  }

  /** Claims one batch, runs it and settles it. Gives how many calls there were. */
  async runOnce({ waitSeconds = 0 }: { waitSeconds?: number } = {}): Promise<number> {
    for (let leftSeconds = waitSeconds; ; leftSeconds -= CLAIM_WAIT_SECONDS) {
      const claim = {
        claimId: crypto.randomUUID(),
        max: Math.max(0, this.room()),
        waitSeconds: Math.min(leftSeconds, CLAIM_WAIT_SECONDS),
      };
      const taken = await this.claim(claim, this.stopping.signal);
      await Promise.all(taken.map(({ done }) => done));
      if (taken.length > 0 || !(leftSeconds > CLAIM_WAIT_SECONDS)) return taken.length;
    }
  }

  /**
   * Takes no further call, and resolves once the running ones are settled. After `graceSeconds`
   * their signals abort, and their outcomes count as unknown.
   */
  async stop({ graceSeconds }: { graceSeconds?: number } = {}): Promise<void> {
    this.stopping.abort();
    this.onRoom?.();
    await this.claiming;
    await Promise.all(this.secondLooks);
    const giveUp = (): void =>
      this.running.forEach((call) => call.giveUp('The worker was stopped.'));
    const timer = graceSeconds === undefined ? undefined : setTimeout(giveUp, graceSeconds * 1000);
    await Promise.all([...this.running].map(({ done }) => done));
    clearTimeout(timer);
    this.heartbeats.stop();
  }

  /** @internal Stops once its open claim is answered, since cutting that off could strand a call. */
  async retire(): Promise<void> {
    this.isRetired = true;
    this.onRoom?.();
    await this.claiming;
    await this.stop();
  }

  /**
   * A call that waits for an inner run gives up its place, since that run's calls may need it. So does one whose
   * result is on its way, as long as results do not pile up.
   */
  private room(): number {
    const { concurrency, running, innerRuns, settling } = this;
    const working = running.size - innerRuns - settling;
    return Math.min(concurrency, concurrency - working, 2 * concurrency - working - settling);
  }

  private async claimUntilStopped(): Promise<void> {
    const { signal } = this.stopping;
    // It changes only once it has been answered, so a lost answer strands no call.
    let claimId = crypto.randomUUID();
    let isAnswered = true;
    while (!signal.aborted) {
      const max = this.room();
      if (this.isRetired && isAnswered) return;
      if (max <= 0) {
        await new Promise<void>((resume) => (this.onRoom = resume));
        continue;
      }
      try {
        isAnswered = false;
        await this.claim({ claimId, max, waitSeconds: CLAIM_WAIT_SECONDS }, signal);
        isAnswered = true;
        claimId = crypto.randomUUID();
      } catch (error) {
        if (!signal.aborted) this.onError(error);
        await sleep(PAUSE_AFTER_ERROR_MS, undefined, { signal }).catch(() => undefined);
      }
    }
    // The claim that was cut off may have been granted.
    await this.claim({ claimId, max: 0, waitSeconds: 0 }, AbortSignal.timeout(2000)).catch(
      () => undefined,
    );
  }

  private async claim(
    claim: { claimId: string; max: number; waitSeconds: number },
    signal: AbortSignal,
    served: string[] = [],
  ): Promise<Running[]> {
    let isInDoubt = false;
    const digests = [...this.tools].map((tool) => [tool.definition.name, tool.schemaDigest]);
    const schemaDigests = Object.fromEntries(digests) as Claim['schemaDigests'];
    const request = {
      body: { ...claim, ...this.interest, tools: this.tools.names(), schemaDigests },
      waitSeconds: claim.waitSeconds,
      signal,
      repeatAfterMs: CLAIM_MARGIN_MS,
      onFailedTry: () => (isInDoubt = true),
    };
    const { items } = await this.transport.send('POST /v1/tool-calls/claim', request);
    if (isInDoubt && claim.max > 0) this.lookAgain(claim.claimId, items);
    return items
      .filter(({ lease }) => !served.includes(lease))
      .map((call) => {
        const running = this.serve(call);
        this.running.add(running);
        void running.done.then(() => {
          this.running.delete(running);
          this.onRoom?.();
        });
        return running;
      });
  }

  /** A try that was given up may be granted a call after its repeat has been answered. */
  private lookAgain(claimId: string, answered: ClaimedCall[]): void {
    const served = answered.map(({ lease }) => lease);
    const { signal } = this.stopping;
    const look = sleep(SECOND_LOOK_AFTER_MS, undefined, { signal })
      .catch(() => undefined)
      .then(() => {
        const limit = signal.aborted ? AbortSignal.timeout(2000) : signal;
        return this.claim({ claimId, max: 0, waitSeconds: 0 }, limit, served);
      })
      .catch(() => undefined)
      .finally(() => this.secondLooks.delete(look));
    this.secondLooks.add(look);
  }

  private serve(call: ClaimedCall): Running {
    const tool = this.tools.get(call.tool) as Tool;
    const controller = new AbortController();
    const release = this.heartbeats.keep(call, () =>
      controller.abort(new Error('The call was withdrawn, or its lease lost.')),
    );
    const settle = (outcome: Outcome): Promise<void> =>
      this.settler.settle({ id: call.id, lease: call.lease, ...outcome });
    const leaveAndSettle = (outcome: Outcome): Promise<void> => {
      this.settling++;
      this.onRoom?.();
      return settle(outcome).finally(() => this.settling--);
    };

    let giveUp: Running['giveUp'] = () => undefined;
    const givenUp = new Promise<string>((resolve) => (giveUp = resolve));
    const { timeoutSeconds: seconds } = tool;
    const timer = seconds && setTimeout(() => giveUp(`No result in ${seconds} s.`), seconds * 1000);
    const work = perform(tool, call, controller.signal, {
      runAgent: (...args) => this.runInner(...args),
      onError: this.onError,
      progress: (value) => this.heartbeats.report(call, value),
      readRounds: async (from) => {
        const request = {
          subject: call.id,
          body: { lease: call.lease, from },
          signal: controller.signal,
        };
        return (await this.transport.send('POST /v1/tool-calls/:id/rounds', request)).items;
      },
    });
    const done = Promise.race([work, givenUp]).then(async (outcome) => {
      clearTimeout(timer);
      if (typeof outcome !== 'string') return leaveAndSettle(outcome);
      controller.abort(new Error(outcome));
      await settle(unknownOutcome(outcome));
      // If the tool does finish, its result spares an operator the question.
      return void work.then(settle);
    });
    return { done: done.finally(release), giveUp };
  }

  private runInner(...args: Parameters<RunAgent>): ReturnType<RunAgent> {
    this.innerRuns++;
    this.onRoom?.();
    return this.runAgent(...args).finally(() => this.innerRuns--);
  }
}
