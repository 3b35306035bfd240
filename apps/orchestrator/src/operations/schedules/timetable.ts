import type { ScheduleDefinition } from '@belay/messages';
import type { Cron } from 'croner';
import { cronOf } from './cron.ts';

export type Timing = Pick<
  ScheduleDefinition,
  'cron' | 'timeZone' | 'everySeconds' | 'startAt' | 'endAt'
>;

export const timingOf = ({ cron, timeZone, everySeconds, startAt, endAt }: Timing): Timing => ({
  cron,
  timeZone,
  everySeconds,
  startAt,
  endAt,
});

/** When a schedule ticks. It throws for a cron that cannot be read. */
export class Timetable {
  private readonly cron: Cron | undefined;

  constructor(private readonly timing: Timing) {
    const { cron, timeZone } = timing;
    this.cron = cron === undefined ? undefined : cronOf(cron, timeZone);
  }

  /** Null when no tick is left. */
  after(time: number): number | null {
    const { everySeconds = 0, startAt, endAt } = this.timing;
    const start = startAt ? Date.parse(startAt) : 0;
    const everyMs = everySeconds * 1000;
    const from = Math.max(time, start - 1);
    const next = this.cron
      ? (this.cron.nextRun(new Date(from))?.getTime() ?? null)
      : start + (Math.floor((from - start) / everyMs) + 1) * everyMs;
    return next !== null && endAt && next > Date.parse(endAt) ? null : next;
  }

  upcoming(time: number, count: number): number[] {
    const next = count > 0 ? this.after(time) : null;
    return next === null ? [] : [next, ...this.upcoming(next, count - 1)];
  }

  /** The last tick from the tick `first` up to `time`. It bisects, since years may lie between. */
  last(first: number, time: number): number {
    let found = first;
    for (let bound = time; (this.after(found) ?? Infinity) <= time;) {
      const middle = Math.floor((found + bound) / 2);
      const next = this.after(middle) ?? Infinity;
      if (next <= time) found = next;
      else bound = middle;
    }
    return found;
  }

  /** The newest `count` of those ticks, oldest first. */
  latest(first: number, time: number, count: number): number[] {
    if (count === 0 || first > time) return [];
    const last = this.last(first, time);
    return [...this.latest(first, last - 1, count - 1), last];
  }
}
