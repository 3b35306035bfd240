import type { Config } from '@belay/config';
import { BelayError, type Caller } from '@belay/messages';
import { LRUCache } from 'lru-cache';

/** A caller may use the allowance of this many seconds at once. */
const BURST_SECONDS = 10;

/** A token bucket for each key or signed-in person. Each process counts for itself. */
export class Rates {
  private readonly buckets = new LRUCache<string, { left: number; at: number }>({ max: 100_000 });

  constructor(
    private readonly quotas: Config['quotas'],
    private readonly now: () => number,
  ) {}

  admit({ tenant, actor, requestsPerSecond = Infinity }: Caller): void {
    const isUser = actor.via === 'user';
    const rate = isUser
      ? this.quotas.userRequestsPerSecond
      : Math.min(requestsPerSecond, this.quotas.requestsPerSecond);
    const name = actor.keyId ?? `${actor.via} ${tenant} ${actor.name}`;
    const at = this.now();
    const last = this.buckets.get(name) ?? { left: Infinity, at };
    const earned = ((at - last.at) / 1000) * rate;
    const left = Math.min(last.left + earned, Math.max(1, rate * BURST_SECONDS));
    if (left < 1) {
      const message = isUser
        ? 'That was too many at once. Try again in a moment.'
        : `This key may make ${rate} requests a second. Send this one again shortly.`;
      throw new BelayError('too_many_requests', message);
    }
    this.buckets.set(name, { left: left - 1, at });
  }
}
