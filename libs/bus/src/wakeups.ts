import { randomUUID } from 'node:crypto';
import type { Bus, Channel, Consumer } from './bus.ts';

const REREAD_MS = 1000;
const LONGEST_SLEEP_MS = 20_000;
/** Every replica fetches each broadcast, so a busy one gathers for longer. */
const [GATHER_MS, GATHER_MS_A_KEY, LONGEST_GATHER_MS] = [25, 12, 200];
/** Each replica broadcasts about every other second. With none heard for so long, nobody needs waking. */
const ALONE_AFTER_MS = 7000;

export interface Subscription {
  /** Resolves when it is time to look again: true, or false once the wait is over. */
  next(): Promise<boolean>;
  close(): void;
}

interface Waiter {
  since: number;
  wake(): void;
  end(): void;
}

/**
 * Tells waiters on any replica to look at the store again. A broadcast may be lost, so they are
 * also woken by a timer, together, which lets their reads share a batch.
 */
export class Wakeups {
  /** Hears every key that is woken, here or on another replica. */
  onWake: (key: string) => void = () => undefined;
  private readonly self = randomUUID();
  private readonly waiters = new Map<string, Set<Waiter>>();
  private readonly unsent = new Set<string>();
  private listener: Consumer | undefined;
  private othersHeardAt = performance.now();
  private broadcastAt = -Infinity;
  private gatherMs = GATHER_MS;
  private gathering: { until: number; timer: NodeJS.Timeout } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly channel: Channel,
    /** How many the timer wakes each second, beside those that have slept too long. */
    private readonly rereads = Infinity,
  ) {}

  async start(): Promise<void> {
    this.timer = setInterval(() => {
      for (const waiter of this.longestAsleep()) waiter.wake();
      if (performance.now() - this.broadcastAt > 1.5 * REREAD_MS) this.broadcast();
    }, REREAD_MS);
    this.listener = await this.bus.listen(this.channel, (text) => {
      const [format, sender, ...keys] = text.split('\n');
      if (format !== 'v1' || sender === this.self) return;
      this.othersHeardAt = performance.now();
      for (const key of keys) this.wakeHere(key);
    });
  }

  /** Ends every wait. */
  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    for (const waiter of this.everyWaiter()) waiter.end();
    await this.listener?.stop();
  }

  /** With `canWait`, other replicas hear of it with the next broadcast, or after the longest gathering. */
  wake(key: string, { canWait = false } = {}): void {
    this.wakeHere(key);
    const now = performance.now();
    if (now - this.othersHeardAt > ALONE_AFTER_MS) return;
    this.unsent.add(key);
    const gatherMs = canWait ? LONGEST_GATHER_MS : this.gatherMs;
    if (this.gathering && this.gathering.until <= now + gatherMs) return;
    clearTimeout(this.gathering?.timer);
    const timer = setTimeout(() => this.broadcast(), gatherMs).unref();
    this.gathering = { until: now + gatherMs, timer };
  }

  /** Subscribe before the first read, so that no change falls between the two. */
  subscribe(
    key: string,
    { seconds, signal }: { seconds?: number; signal?: AbortSignal },
  ): Subscription {
    let isOver = seconds === 0 || this.timer === undefined || signal?.aborted === true;
    let isWoken = false;
    let resume: (() => void) | undefined;
    const waiter: Waiter = {
      since: performance.now(),
      wake() {
        waiter.since = performance.now();
        isWoken = true;
        resume?.();
      },
      end() {
        isOver = true;
        resume?.();
      },
    };
    const waiters = this.waiters.get(key) ?? new Set();
    this.waiters.set(key, waiters.add(waiter));
    const deadline = seconds ? setTimeout(waiter.end, seconds * 1000) : undefined;
    signal?.addEventListener('abort', waiter.end);

    return {
      async next() {
        if (!isWoken && !isOver) await new Promise<void>((resolve) => (resume = resolve));
        isWoken = false;
        return !isOver;
      },
      close: () => {
        clearTimeout(deadline);
        signal?.removeEventListener('abort', waiter.end);
        if (waiters.delete(waiter) && waiters.size === 0) this.waiters.delete(key);
        waiter.end();
      },
    };
  }

  private everyWaiter(): Waiter[] {
    return [...this.waiters.values()].flatMap((waiters) => [...waiters]);
  }

  private longestAsleep(): Waiter[] {
    const now = performance.now();
    return this.everyWaiter()
      .filter(({ since }) => now - since > REREAD_MS / 2)
      .sort((a, b) => a.since - b.since)
      .filter(({ since }, i) => i < this.rereads || now - since > LONGEST_SLEEP_MS - REREAD_MS);
  }

  private wakeHere(key: string): void {
    this.onWake(key);
    for (const waiter of this.waiters.get(key) ?? []) waiter.wake();
  }

  private broadcast(): void {
    if (this.timer) this.bus.broadcast(this.channel, ['v1', this.self, ...this.unsent].join('\n'));
    this.broadcastAt = performance.now();
    const wanted = this.unsent.size * GATHER_MS_A_KEY;
    this.gatherMs = Math.min(Math.max(wanted, GATHER_MS), LONGEST_GATHER_MS);
    this.unsent.clear();
    clearTimeout(this.gathering?.timer);
    this.gathering = undefined;
  }
}
