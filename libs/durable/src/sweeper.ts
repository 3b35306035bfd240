import type { Alarm, Alarms, Key } from '@belay/store';
import type { Clock } from './clock.ts';
import { nameOf } from './machine-cache.ts';

const ALARMS_IN_A_SWEEP = 500;
/** An alarm is late, by this at most, only if it was set at shorter notice and its writer died or heard no answer. */
const LOOK_AHEAD_MS = 4000;

export interface Swept {
  tick(key: Key): Promise<unknown>;
  tidy(): void;
  isStopped(): boolean;
}

/** Ticks the machines whose alarm has rung, whichever replica set it, and tidies spent alarms. */
export class Sweeper {
  private readonly spent = new Map<string, { alarm: Alarm; by: number }>();
  /** No alarm that this process knows of rings before it. */
  private quietUntil = 0;

  constructor(
    private readonly alarms: Alarms,
    private readonly clock: Clock,
    private readonly host: Swept,
  ) {}

  /** For an alarm that this process has just stored. */
  expect(dueAt: number | null): void {
    this.quietUntil = Math.min(this.quietUntil, dueAt ?? Infinity);
  }

  /** Waits for the first sweep from the time `by`, since most machines will have moved on by then. */
  reschedule(alarm: Alarm, by: number): void {
    const pending = this.spent.get(nameOf(alarm)) ?? { alarm, by };
    this.spent.set(nameOf(alarm), {
      alarm: pending.alarm.version <= alarm.version ? alarm : pending.alarm,
      by: Math.min(pending.by, by),
    });
  }

  /** An alarm stays until its tick has been sent, so one that fails rings again. */
  async sweep(): Promise<void> {
    this.host.tidy();
    for (let isBehind = true; isBehind && !this.host.isStopped();) {
      await this.flush(this.clock.now());
      if (await this.isQuiet()) return;
      const due = await this.alarms.due(this.clock.now(), ALARMS_IN_A_SWEEP);
      const ticks = await Promise.allSettled(
        due.map(({ tenant, id }) => this.host.tick({ tenant, id })),
      );
      isBehind =
        due.length === ALARMS_IN_A_SWEEP && ticks.every(({ status }) => status === 'fulfilled');
    }
  }

  async flush(upTo = Infinity): Promise<void> {
    const alarms: Alarm[] = [];
    for (const [name, { alarm, by }] of this.spent) {
      // One that is only cleared has nothing to wait for.
      if (by > upTo && alarm.dueAt !== null) continue;
      alarms.push(alarm);
      this.spent.delete(name);
    }
    if (alarms.length > 0) await this.alarms.reschedule(alarms);
    for (const { dueAt } of alarms) this.expect(dueAt);
  }

  /** Most kinds of machine have no alarm most of the time, so one query answers for several sweeps. */
  private async isQuiet(): Promise<boolean> {
    const now = this.clock.now();
    if (now < this.quietUntil && this.quietUntil <= now + LOOK_AHEAD_MS) return true;
    // It is set first, so that an alarm that is stored during the query can bring it forward.
    this.quietUntil = now + LOOK_AHEAD_MS;
    try {
      const [next] = await this.alarms.due(this.quietUntil, 1);
      this.expect(next?.dueAt ?? null);
      return !next || next.dueAt > this.clock.now();
    } catch (error) {
      this.quietUntil = 0;
      throw error;
    }
  }
}
