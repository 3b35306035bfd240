import { type Approval, BelayError, type DirectCall } from '@belay/messages';
import { Belay, type BelayOptions } from '../belay.ts';
import { requireKnownKeys } from '../checks.ts';
import { loadRuntime } from '../load-runtime.ts';
import { isLast, waitsIn } from '../runs/events.ts';
import type { RunRef } from '../runs/run-ref.ts';
import { Transport } from '../transport.ts';
import { Worker, type WorkerOptions } from '../worker/worker.ts';
import { type Script, ScriptedModel } from './scripted-model.ts';

const ADDRESS = { url: 'http://belay.test', key: 'test' };

const transportOf = (call: DirectCall): Transport => new Transport(() => ({ ...ADDRESS, call }));

export interface TestOptions extends Pick<BelayOptions, 'config' | 'worker'> {
  model?: Script;
}

interface TestRuntime {
  call: DirectCall;
  now(): number;
  advance(ms: number): Promise<void>;
  crash(downMs: number): Promise<void>;
  stop(): Promise<void>;
}

/** The real runtime in this process, with no network and no key. */
export class TestBelay extends Belay {
  readonly clock = {
    now: (): Date => new Date(this.runtime.now()),
    /** Moves the runtime's time on, and resolves once what fell due has been started. */
    advance: (seconds: number): Promise<void> => this.runtime.advance(seconds * 1000),
  };
  private readonly hired = new Map<Worker, WorkerOptions>();
  /** Aborts when the workers of this moment die. */
  private life = new AbortController();

  /** @internal */
  constructor(
    private readonly runtime: TestRuntime,
    readonly model: ScriptedModel,
    options: TestOptions,
  ) {
    super(
      { worker: options.worker, onNotice: () => undefined },
      { transport: transportOf(runtime.call), close: () => runtime.stop() },
    );
    this.isShared = false;
  }

  /** The next approval that the run waits on. It throws if the run ends without one. */
  async pendingApproval(run: RunRef): Promise<Approval> {
    for await (const event of this.stream(run)) {
      if (isLast(event)) {
        const why = event.type === 'run.failed' ? ` ${event.data.error.message}` : '';
        throw new BelayError(
          'conflict',
          `No approval is pending, and the run has ended (${event.type}).${why}`,
        );
      }
      for (const id of waitsIn(event).flatMap(({ approvalId }) => approvalId ?? [])) {
        const approval = await this.approval(id, { waitSeconds: 300 });
        if (approval.status === 'pending') return approval;
      }
    }
    throw new BelayError('conflict', 'No approval is pending, and the run has ended.');
  }

  /** Waits for the run's next approval and gives it, with other arguments if there are any. */
  async approve(run: RunRef, changed?: Record<string, unknown>): Promise<Approval> {
    const { id, digest } = await this.pendingApproval(run);
    return this.decide(
      id,
      changed
        ? { decision: 'modify', arguments: changed, digest }
        : { decision: 'approve', digest },
    );
  }

  async reject(run: RunRef, reason = 'No.'): Promise<Approval> {
    return this.decide((await this.pendingApproval(run)).id, { decision: 'reject', reason });
  }

  /**
   * Kills the runtime and the workers, and starts them again on the same data after `downSeconds`
   * of its clock. All that was only in memory is lost, also the result of a tool that is running.
   */
  async crash({ downSeconds = 60 }: { downSeconds?: number } = {}): Promise<void> {
    const hired = [...this.hired];
    this.life.abort();
    this.life = new AbortController();
    this.hired.clear();
    this.workers.clear();
    for (const [worker] of hired) void worker.stop({ graceSeconds: 0 });
    for (const [worker] of hired) for (const tool of worker.tools) tool.forget?.();
    await this.runtime.crash(downSeconds * 1000);
    for (const [, options] of hired) this.worker(options);
  }

  override worker(options: WorkerOptions): Worker {
    const { signal } = this.life;
    const whileAlive: DirectCall = (...args) =>
      signal.aborted
        ? Promise.reject(new BelayError('conflict', 'This worker has crashed.'))
        : this.runtime.call(...args);
    const onError = (error: unknown): void =>
      void (signal.aborted || (options.onError ?? console.error)(error));
    const worker = new Worker(transportOf(whileAlive), { ...options, onError }, (...args) =>
      this.run(...args),
    );
    this.workers.add(worker);
    this.hired.set(worker, { ...options, tools: worker.tools });
    return worker;
  }

  protected override retire(worker: Worker): void {
    this.hired.delete(worker);
    super.retire(worker);
  }

  /** Gives up tools that are still running, and deletes the data. */
  override async close(): Promise<void> {
    await Promise.all([...this.workers].map((worker) => worker.stop({ graceSeconds: 0 })));
    await super.close();
  }
}

export async function startTestBelay(options: TestOptions = {}): Promise<TestBelay> {
  requireKnownKeys(options, { model: true, config: true, worker: true });
  const model = new ScriptedModel(options.model ?? []);
  const { startForTest } = await loadRuntime();
  const runtime = await startForTest({
    adminKey: ADDRESS.key,
    config: options.config,
    answer: (...args) => model.answer(...args),
  });
  return new TestBelay(runtime, model, options);
}
