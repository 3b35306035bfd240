import type { Clock } from '@belay/durable';
import { LRUCache } from 'lru-cache';

/** The news of a call that another replica has queued may be lost. */
const TRUSTED_MS = 500;
const MAX_TENANTS = 1000;

/** The queues that had no queued call at the last look, so that a worker that comes back to wait needs no query. */
export class EmptyQueues {
  private readonly looks = new LRUCache<string, { at: number; empty: Set<string> }>({
    max: MAX_TENANTS,
  });

  constructor(private readonly clock: Clock) {}

  has(tenant: string, queue: string): boolean {
    return this.trusted(tenant)?.has(queue) ?? false;
  }

  async look<Call>(tenant: string, queue: string, query: () => Promise<Call[]>): Promise<Call[]> {
    // Taken before the query, so that a call that is queued meanwhile discards what it finds.
    let empty = this.trusted(tenant);
    if (!empty) this.looks.set(tenant, { at: this.clock.steady(), empty: (empty = new Set()) });
    const queued = await query();
    empty[queued.length === 0 ? 'add' : 'delete'](queue);
    return queued;
  }

  forget(tenant: string): void {
    this.looks.delete(tenant);
  }

  private trusted(tenant: string): Set<string> | undefined {
    const last = this.looks.get(tenant);
    return last && this.clock.steady() - last.at < TRUSTED_MS ? last.empty : undefined;
  }
}
