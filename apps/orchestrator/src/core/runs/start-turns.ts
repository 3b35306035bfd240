import type { Incoming } from '@belay/bus';
import { Durable } from '@belay/durable';
import { BelayError, type Bodies } from '@belay/messages';
import { Activity, FairQueue } from '@belay/work';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Runs } from './runs.ts';

/** Starts of one tenant that are being stored at once. */
const [ALONE, IN_COMPANY] = [256, 4];
const COMPANY_MS = 30_000;
const MAX_WAITING = 10_000;
/** A turn queues this long in a system that is busy, and well. In company, a start is followed by a pause of twice what is more. */
const HARMLESS_DELAY_MS = 30;
const LONGEST_DELAY_MS = 1000;
const REMEMBERED_MS = 2000;

/**
 * Keeps a tenant's burst at the door, and out of the topics that all tenants' runs pass. As with a
 * TCP window, the longer its runs queue, the more slowly it may start new ones.
 */
@Injectable()
export class StartTurns {
  private readonly queue = new FairQueue({
    capacity: Infinity,
    share: (tenant) => this.shareOf(tenant),
  });
  private readonly activity: Activity;
  private readonly delays: LRUCache<string, number>;

  constructor(
    private readonly durable: Durable,
    private readonly runs: Runs,
  ) {
    const now = (): number => durable.clock.steady();
    this.activity = new Activity(now, COMPANY_MS);
    this.delays = new LRUCache({ max: 10_000, ttl: REMEMBERED_MS, perf: { now } });
  }

  /** Learns from models' answers how long each tenant's quickest turn has queued. */
  noteDelays(replies: Incoming<Bodies['runs']>[]): void {
    const now = this.durable.clock.now();
    const least = new Map<string, number>();
    for (const { tenant, body } of replies) {
      if (body.type !== 'model.finished' || this.activity.isAlone(tenant)) continue;
      const run = this.runs.host.peek({ tenant, id: body.runId });
      if (!run || run.ending) continue;
      const delayMs = now - run.lastHeardAt - body.activeMs;
      least.set(tenant, Math.min(delayMs, least.get(tenant) ?? LONGEST_DELAY_MS));
    }
    for (const [tenant, delayMs] of least) this.delays.set(tenant, delayMs);
  }

  /** Whether some of its starts are being stored, so that another might have to wait. */
  isBusy(tenant: string): boolean {
    return this.queue.isUsedBy(tenant);
  }

  shareOf(tenant: string): number {
    return this.activity.isAlone(tenant) ? ALONE : IN_COMPANY;
  }

  async take<Result>(tenant: string, start: () => Promise<Result>, weight = 1): Promise<Result> {
    if (this.queue.waiting(tenant) >= MAX_WAITING) {
      const message = `${MAX_WAITING} starts of this tenant wait for their turn. Send this one again shortly.`;
      throw new BelayError('too_many_requests', message);
    }
    this.activity.note(tenant);
    const release = await this.queue.enter(tenant, { weight });
    const beganAt = this.durable.clock.steady();
    try {
      return await start();
    } finally {
      const pauseMs = 2 * (this.delayOf(tenant, beganAt) - HARMLESS_DELAY_MS);
      if (pauseMs < 1) release();
      else this.durable.clock.after(pauseMs, release);
    }
  }

  /** A burst's first answers come too late to slow it, but its own writes show a crowd at once. */
  private delayOf(tenant: string, beganAt: number): number {
    if (this.activity.isAlone(tenant)) return 0;
    const writeMs = this.durable.clock.steady() - beganAt;
    return Math.max(this.delays.get(tenant) ?? 0, Math.min(writeMs, LONGEST_DELAY_MS));
  }
}
