import { createHash } from 'node:crypto';
import type { Clock } from '@belay/durable';
import { digest } from '@belay/store';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';

export const START = Date.UTC(2026, 11, 25, 23, 59, 30);

/** A stream of chance. Its state is a digest, so that neighbouring names give unrelated streams. */
export class Dice {
  private readonly generator;

  constructor(name: string) {
    const bytes = Buffer.from(digest(name), 'hex');
    this.generator = xoroshiro128plusFromState([0, 4, 8, 12].map((at) => bytes.readInt32LE(at)));
  }

  random(): number {
    return uniformFloat64(this.generator);
  }

  chance(probability: number): boolean {
    return probability > 0 && this.random() < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.random() * items.length)] as Item;
  }
}

/** One life of a process. What it had scheduled dies with it. */
export class Life {
  private readonly mourners = new Set<() => void>();
  isOver = false;
  /** Until then it does nothing, and all that it had scheduled waits. */
  frozenUntil = 0;
  /** How wrong its clock is, as a share of the world's `skewMs`, from -1 to 1. */
  skew = 0;

  onEnd(mourner: () => void): () => void {
    this.mourners.add(mourner);
    return () => this.mourners.delete(mourner);
  }

  end(): void {
    this.isOver = true;
    for (const mourner of this.mourners) mourner();
    this.mourners.clear();
  }
}

interface Task {
  life: Life;
  at: number;
  /** Undefined once it is cancelled. */
  run: (() => unknown) | undefined;
}

/** Time, chance and the order of all that happens, from one seed. */
export class World extends Dice {
  now = START;
  steps = 0;
  /** The most that a process's clock is wrong by. */
  skewMs = 0;
  /** The chance that time moves on while work is still waiting. */
  slowness = 0;
  /** For the actors outside Belay, which never crash. */
  readonly outside = new Life();
  private leaptMs = 0;
  private readonly course = createHash('sha256');
  private readonly ready: Task[] = [];
  /** The earliest is last. */
  private readonly timers: Task[] = [];

  constructor(
    seed: number,
    readonly fail: (error: unknown) => void,
  ) {
    super(`world ${seed}`);
  }

  get playedMs(): number {
    return this.now - START - this.leaptMs;
  }

  /** Of all that was recorded, and of the step and the time of each. */
  get fingerprint(): string {
    return this.course.copy().digest('hex');
  }

  record(place: string, text: string): void {
    this.course.update(`${this.steps} ${this.now} ${place} `).update(text);
  }

  soon(life: Life, run: () => unknown): void {
    this.ready.push({ life, at: this.now, run });
  }

  /** Gives a function that cancels it. */
  after(life: Life, ms: number, run: () => unknown): () => void {
    const timer: Task = { life, at: this.now + Math.ceil(ms), run };
    this.arm(timer);
    return () => void (timer.run = undefined);
  }

  /** As in Node, timers keep true time whatever the clock says. */
  clockOf(life: Life): Clock {
    return {
      now: () => this.now + Math.round(life.skew * this.skewMs),
      steady: () => this.now,
      soon: (task) => this.soon(life, task),
      after: (ms, task) => this.after(life, ms, task),
      token: () => this.random().toString(36).slice(2),
    };
  }

  sleep(ms: number): Promise<void> {
    return new Promise((wake) => this.after(this.outside, ms, wake));
  }

  /** Lets time pass in which no process runs, and which does not count for `playedMs`. */
  leap(ms: number): void {
    this.now += ms;
    this.leaptMs += ms;
  }

  /** Takes steps until `isOver`. All that a step sets off has settled before the next begins. */
  play(isOver: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const step = (): void => {
        if (isOver()) return resolve();
        this.steps++;
        try {
          this.next()?.run?.();
        } catch (error) {
          this.fail(error);
        }
        queueMicrotask(whenSettled);
      };
      // A tick that a microtask asks for comes after all other microtasks, and needs no system call.
      const whenSettled = (): void => process.nextTick(step);
      queueMicrotask(whenSettled);
    });
  }

  /** One thing, chosen at random from all that could happen next. */
  private next(): Task | undefined {
    const { ready, timers } = this;
    while (ready.length + timers.length > 0) {
      if (ready.length === 0 || this.chance(this.slowness)) {
        this.now = Math.max(this.now, timers.at(-1)?.at ?? 0);
        while ((timers.at(-1)?.at ?? Infinity) <= this.now) ready.push(timers.pop() as Task);
      }
      const task = ready.splice(Math.floor(this.random() * ready.length), 1)[0] as Task;
      if (!task.run || task.life.isOver) continue;
      if (task.life.frozenUntil <= this.now) return task;
      task.at = task.life.frozenUntil;
      this.arm(task);
    }
    return undefined;
  }

  private arm(timer: Task): void {
    this.timers.splice(this.timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
  }
}
