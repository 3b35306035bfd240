import type { Clock } from '@belay/durable';
import { LRUCache } from 'lru-cache';

/** The news of a call that another replica has queued may be lost. */
const TRUSTED_MS = 500;
const MAX_TENANTS = 1000;

/** The tools that had no queued call at the last look, so that a worker that comes back to wait needs no query. */
export class EmptyQueues {
  private readonly tools: LRUCache<string, Set<string>>;

  constructor(clock: Clock) {
    this.tools = new LRUCache({ max: MAX_TENANTS, ttl: TRUSTED_MS, ttlResolution: 0, perf: clock });
  }

  has(tenant: string, tools: string[]): boolean {
    const empty = this.tools.get(tenant);
    return !!empty && tools.every((tool) => empty.has(tool));
  }

  async look(tenant: string, tools: string[], query: () => Promise<string[]>): Promise<string[]> {
    // Taken before the query, so that a call that is queued meanwhile discards what it finds.
    let empty = this.tools.get(tenant);
    if (!empty) this.tools.set(tenant, (empty = new Set()));
    const queued = await query();
    for (const tool of tools) empty[queued.length === 0 ? 'add' : 'delete'](tool);
    return queued;
  }

  forget(tenant: string): void {
    this.tools.delete(tenant);
  }
}
