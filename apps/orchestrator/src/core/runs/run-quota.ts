import { Config } from '@belay/config';
import { Durable } from '@belay/durable';
import { BelayError } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { RunIndex } from '../lists/run-index.ts';
import { Runs } from './runs.ts';

const RECOUNT_MS = 1000;
const TASKS_BETWEEN_MARKS = 500;
/** A mark is then given up, since its listing may be lost. */
const PATIENCE_MS = 20_000;
const LOOK_EVERY_MS = 100;

/** Keeps a backlog with the caller or in its tenant's lane, where it costs no memory. */
@Injectable()
export class RunQuota {
  private readonly counts = new LRUCache<string, { at: number; running: Promise<number> }>({
    max: 10_000,
  });
  /** Runs that were started from the topic, and stand for those before them. */
  private readonly marks = new LRUCache<string, { runs: Key[]; since: number }>({
    max: 10_000,
    memoMethod: () => ({ runs: [], since: 0 }),
  });

  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
    private readonly index: RunIndex,
    private readonly runs: Runs,
  ) {}

  /** A repeat of a start that was accepted is let through. */
  async admit(tenant: string, runId?: string): Promise<void> {
    const { runningRuns } = this.config.quotas;
    if ((await this.runningOf(tenant)) < runningRuns) return;
    if (runId !== undefined && (await this.runs.host.read({ tenant, id: runId }))) return;
    throw new BelayError(
      'too_many_requests',
      `The tenant "${tenant}" has ${runningRuns} runs running. Send this one again shortly, ` +
        'or raise quotas.runningRuns in belay.yaml.',
    );
  }

  /** Whether a tenant's tasks can start with no wait. */
  async hasRoom(tenant: string): Promise<boolean> {
    if (this.marks.memo(tenant).runs.length > 1) return false;
    return (await this.runningOf(tenant)) < this.config.quotas.runningRuns;
  }

  /** Runs are counted by the list, which a backlog of tasks would outrun. So tasks wait for it too. */
  async untilRoom(tenant: string): Promise<void> {
    const { runs } = this.marks.memo(tenant);
    while (runs.length > 1) await this.untilListed(runs.shift() as Key);
    while ((await this.runningOf(tenant)) >= this.config.quotas.runningRuns)
      await this.pause(RECOUNT_MS);
  }

  noteTasks(runs: Key[]): void {
    for (const run of runs) {
      const marks = this.marks.memo(run.tenant);
      marks.since = (marks.since + 1) % TASKS_BETWEEN_MARKS;
      if (marks.since === 0) marks.runs.push(run);
    }
  }

  private async pause(ms: number): Promise<void> {
    await new Promise<void>((resume) => this.durable.clock.after(ms, resume));
    if (this.durable.isStopped()) throw new BelayError('unavailable', 'Belay is stopping.');
  }

  private async untilListed(run: Key): Promise<void> {
    const { clock } = this.durable;
    const deadline = clock.steady() + PATIENCE_MS;
    while (clock.steady() < deadline && !(await this.index.has(run)))
      await this.pause(LOOK_EVERY_MS);
    this.counts.delete(run.tenant);
  }

  private runningOf(tenant: string): Promise<number> {
    const last = this.counts.get(tenant);
    const at = this.durable.clock.steady();
    if (last && at - last.at < RECOUNT_MS) return last.running;
    // If the store is down, the start itself says so.
    const running = this.index.countRunning(tenant).catch(() => 0);
    this.counts.set(tenant, { at, running });
    return running;
  }
}
