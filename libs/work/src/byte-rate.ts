import { LRUCache } from 'lru-cache';
import { Activity } from './activity.ts';

/** A tenth of what one event loop can parse and store, since a body passes several services. */
const BYTES_A_MS = 5000;
const BURST_MS = 250;
const ACTIVE_MS = 5000;

/** Parsing a large body blocks the event loop. While others are active, a tenant's large bodies leave them gaps. */
export class ByteRate {
  readonly activity: Activity;
  private readonly paidUntil = new LRUCache<string, number>({ max: 10_000 });

  constructor(private readonly now: () => number) {
    this.activity = new Activity(now, ACTIVE_MS);
  }

  /** How long the tenant's next large body must wait. */
  delayOf(tenant: string): number {
    if (this.activity.isAlone(tenant)) return 0;
    return Math.max(0, (this.paidUntil.get(tenant) ?? 0) - this.now() - BURST_MS);
  }

  /** Counts a body, and gives its delay. */
  take(tenant: string, bytes: number): number {
    const [delay, now] = [this.delayOf(tenant), this.now()];
    const from = this.activity.isAlone(tenant)
      ? now
      : Math.max(now, this.paidUntil.get(tenant) ?? 0);
    this.paidUntil.set(tenant, from + bytes / BYTES_A_MS);
    return delay;
  }
}
