import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Clock, systemClock } from '@belay/durable';

interface Timer {
  dueAt: number;
  task(): void;
  cancel(): void;
}

/** Enough for a timer's work to pass through the store and the bus. */
const TURNS_TO_SETTLE = 50;

/** Real time, plus all that it has been moved by. */
export class MovableClock implements Clock {
  readonly soon = systemClock.soon;
  readonly token = systemClock.token;
  private readonly timers = new Set<Timer>();

  constructor(private aheadMs = 0) {}

  now(): number {
    return systemClock.now() + this.aheadMs;
  }

  steady(): number {
    return systemClock.steady() + this.aheadMs;
  }

  after(ms: number, task: () => void): () => void {
    const timer: Timer = { dueAt: this.now() + ms, task, cancel: () => undefined };
    this.timers.add(timer);
    this.arm(timer);
    return () => {
      timer.cancel();
      this.timers.delete(timer);
    };
  }

  async advance(ms: number): Promise<void> {
    this.aheadMs += ms;
    for (const timer of [...this.timers].sort((a, b) => a.dueAt - b.dueAt)) {
      if (!this.timers.has(timer)) continue;
      timer.cancel();
      if (timer.dueAt <= this.now()) this.ring(timer);
      else this.arm(timer);
    }
    for (let turn = 0; turn < TURNS_TO_SETTLE; turn++) await nextTurn();
  }

  /** The clock of a process that starts `ms` from now. */
  later(ms: number): MovableClock {
    return new MovableClock(this.aheadMs + ms);
  }

  private arm(timer: Timer): void {
    timer.cancel = systemClock.after(timer.dueAt - this.now(), () => this.ring(timer));
  }

  private ring(timer: Timer): void {
    this.timers.delete(timer);
    timer.task();
  }
}
