import type { Key } from '@belay/store';
import type { Clock } from './clock.ts';
import { nameOf } from './machine-cache.ts';

/** Hands each key over once it has waited about so long. Keys share one timer, and so their batches. */
export class DelayQueue {
  /** Those that came in this half of the delay, and those that came in the half before. */
  private halves = [new Map<string, Key>(), new Map<string, Key>()] as const;
  private cancel: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly delayMs: number,
    private readonly onDue: (key: Key) => Promise<unknown>,
  ) {}

  /** Adding a key again does not put it off. */
  add(key: Key): void {
    this.halves[0].set(nameOf(key), key);
    this.cancel ??= this.clock.after(this.delayMs / 2, () => void this.turn());
  }

  remove(key: Key): void {
    if (this.cancel) for (const half of this.halves) half.delete(nameOf(key));
  }

  async flush(): Promise<void> {
    await Promise.all([this.turn(), this.turn()]);
  }

  clear(): void {
    for (const half of this.halves) half.clear();
    this.cancel = void this.cancel?.();
  }

  private turn(): Promise<unknown> {
    const [newer, due] = this.halves;
    this.halves = [new Map(), newer];
    this.cancel = void this.cancel?.();
    if (newer.size > 0) this.cancel = this.clock.after(this.delayMs / 2, () => void this.turn());
    return Promise.allSettled([...due.values()].map(this.onDue));
  }
}
