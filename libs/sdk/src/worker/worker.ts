import { setTimeout as sleep } from 'node:timers/promises';
import {
  BelayError,
  type ClaimedCall,
  MAX_WORKER_BATCH,
  messageOf,
  type Settlement,
} from '@belay/messages';
import { type Tool, ToolError } from '../tool.ts';
import type { Transport } from '../transport.ts';
import { Heartbeats } from './heartbeats.ts';
import { Settler } from './settler.ts';

const CLAIM_WAIT_SECONDS = 20;
const PAUSE_AFTER_ERROR_MS = 3000;

export interface WorkerOptions {
  tools: Tool[];
  /** How many calls may run at once. Default: 10. */
  concurrency?: number;
  /** Told of faults that the worker outlives. Default: `console.error`. */
  onError?(error: unknown): void;
}

type Outcome = Pick<Settlement, 'result' | 'error'>;

const unknownOutcome = (message: string): Outcome => ({ error: { message, outcomeUnknown: true } });

export class Worker {
  private readonly tools: Map<string, Tool>;
  private readonly concurrency: number;
  private readonly onError: (error: unknown) => void;
  private readonly running = new Set<Promise<void>>();
  private readonly stopping = new AbortController();
  private readonly heartbeats: Heartbeats;
  private readonly settler: Settler;
  private readonly claiming: Promise<void>;
  private onRoom: (() => void) | undefined;

  constructor(
    private readonly transport: Transport,
    { tools, concurrency = 10, onError = console.error }: WorkerOptions,
  ) {
    this.tools = new Map(tools.map((tool) => [tool.definition.name, tool]));
    if (tools.length === 0 || this.tools.size < tools.length) {
      throw new BelayError(
        'validation_failed',
        'tools: give at least one tool, each with a name of its own.',
      );
    }
    if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > MAX_WORKER_BATCH) {
      throw new BelayError(
        'validation_failed',
        `concurrency: give a whole number from 1 to ${MAX_WORKER_BATCH}.`,
      );
    }
    this.concurrency = concurrency;
    this.onError = onError;
    this.heartbeats = new Heartbeats(transport, onError);
    this.settler = new Settler(transport, onError, this.stopping.signal);
    this.claiming = this.claimUntilStopped();
  }

  /** Takes no further call, and resolves once the running ones are settled. */
  async stop(): Promise<void> {
    this.stopping.abort();
    this.onRoom?.();
    await this.claiming;
    await Promise.all(this.running);
    this.heartbeats.stop();
  }

  private async claimUntilStopped(): Promise<void> {
    const { signal } = this.stopping;
    // It changes only once it has been answered, so a lost answer strands no call.
    let claimId = crypto.randomUUID();
    while (!signal.aborted) {
      const max = this.concurrency - this.running.size;
      if (max <= 0) {
        await new Promise<void>((resume) => (this.onRoom = resume));
        continue;
      }
      try {
        await this.claim({ claimId, max, waitSeconds: CLAIM_WAIT_SECONDS }, signal);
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
  ): Promise<void> {
    const request = {
      body: { ...claim, tools: [...this.tools.keys()] },
      waitSeconds: claim.waitSeconds,
      signal,
    };
    const { items } = await this.transport.send<{ items: ClaimedCall[] }>(
      'POST',
      '/v1/tool-calls/claim',
      request,
    );
    for (const call of items) {
      const serving = this.serve(call).finally(() => {
        this.running.delete(serving);
        this.onRoom?.();
      });
      this.running.add(serving);
    }
  }

  private async serve(call: ClaimedCall): Promise<void> {
    const tool = this.tools.get(call.tool) as Tool;
    const controller = new AbortController();
    const release = this.heartbeats.keep(call, () =>
      controller.abort(new Error('The call was withdrawn, or its lease lost.')),
    );
    const settle = (outcome: Outcome): Promise<void> =>
      this.settler.settle({ id: call.id, lease: call.lease, ...outcome });

    const work = outcomeOf(tool, call, controller.signal);
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<undefined>((resolve) => {
      if (tool.timeoutSeconds)
        timer = setTimeout(() => resolve(undefined), tool.timeoutSeconds * 1000);
    });
    const outcome = await Promise.race([work, timeout]);
    clearTimeout(timer);
    if (outcome) return settle(outcome).finally(release);

    const message = `No result in ${tool.timeoutSeconds} s.`;
    controller.abort(new Error(message));
    await settle(unknownOutcome(message)).finally(release);
    // If the tool does finish, its result spares an operator the question.
    void work.then(settle);
  }
}

async function outcomeOf(tool: Tool, call: ClaimedCall, signal: AbortSignal): Promise<Outcome> {
  const { runId, context, idempotencyKey, attempt } = call;
  try {
    const result = await tool.run(call.arguments, {
      runId,
      context,
      idempotencyKey,
      attempt,
      signal,
    });
    // Here, so that a result that is not JSON spoils no other call's settle.
    return { result: JSON.parse(JSON.stringify(result) ?? 'null') };
  } catch (error) {
    return error instanceof ToolError
      ? { error: { message: error.message } }
      : unknownOutcome(messageOf(error));
  }
}
