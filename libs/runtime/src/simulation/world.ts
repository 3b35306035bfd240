import { setImmediate as settle } from 'node:timers/promises';
import type { Clock } from '@belay/durable';
import { digest } from '@belay/store';

export const START = Date.UTC(2026, 11, 25, 23, 59, 30);

/** One life of a process. What it had scheduled dies with it. */
export class Life {
  private readonly mourners = new Set<() => void>();
  isOver = false;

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
  run(): unknown;
}

/** Time, chance and the order of all that happens, from one seed. */
export class World {
  now = START;
  /** For the actors outside Belay, which never crash. */
  readonly outside = new Life();
  private draws = 0;
  private ready: Task[] = [];
  private timers: Task[] = [];

  constructor(
    private readonly seed: number,
    /** The chance that time moves on while work is still waiting. */
    public slowness: number,
  ) {}

  /** Differs between two worlds unless they took the same course. */
  get fingerprint(): string {
    return `${this.draws}@${this.now}`;
  }

  random(): number {
    return Number.parseInt(digest(`${this.seed}/${this.draws++}`).slice(0, 12), 16) / 2 ** 48;
  }

  chance(probability: number): boolean {
    return probability > 0 && this.random() < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.random() * items.length)] as Item;
  }

  soon(life: Life, run: () => unknown): void {
    this.ready.push({ life, at: this.now, run });
  }

  clockOf(life: Life): Clock {
    return {
      now: () => this.now,
      soon: (task) => this.soon(life, task),
      after: (ms, run) => {
        const timer = { life, at: this.now + Math.ceil(ms), run };
        this.timers.splice(this.timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
        return () => void (this.timers = this.timers.filter((other) => other !== timer));
      },
      token: () => this.random().toString(36).slice(2),
    };
  }

  sleep(ms: number): Promise<void> {
    return new Promise((wake) => this.clockOf(this.outside).after(ms, wake));
  }

  /** Does one thing, chosen at random from all that could happen next. */
  async step(): Promise<void> {
    if (this.ready.length === 0 || this.chance(this.slowness)) {
      this.now = Math.max(this.now, this.timers[0]?.at ?? this.now);
      while ((this.timers[0]?.at ?? Infinity) <= this.now)
        this.ready.push(this.timers.shift() as Task);
    }
    this.ready = this.ready.filter(({ life }) => !life.isOver);
    const [task] = this.ready.splice(Math.floor(this.random() * this.ready.length), 1);
    await task?.run();
    await settle();
  }
}
