// Which ticks of the timetable join the line as time passes.
import type { Settings } from '@belay/access';
import type { Missed } from '@belay/messages';
import { dropWaiting, join, settle } from './line.ts';
import { type LiveSchedule, type Reason, runIdOfTick, waitingOf } from './state.ts';
import { Timetable } from './timetable.ts';

const ON_TIME_MS = 60_000;

/** Deals with every tick up to `time`: the newest `count` join the line, and the rest are skipped. */
export function takeTicks(
  before: LiveSchedule,
  time: number,
  count: number,
  reason: Reason,
): LiveSchedule {
  const { nextAt: first, definition } = before;
  if (first === null || first > time) return before;
  const timetable = new Timetable(definition);
  const taken = timetable.latest(first, time, count);
  const doneThrough = timetable.last(first, time);
  let schedule: LiveSchedule = { ...before, doneThrough, nextAt: timetable.after(doneThrough) };

  if (taken[0] !== first) {
    const last = timetable.last(first, (taken[0] ?? time + 1) - 1);
    schedule = settle(schedule, { at: first, through: last > first ? last : undefined, reason });
  }
  // Ticks that are made up for together would otherwise skip or cancel each other.
  const takeTurns = taken.length > 1 && definition.overlap !== 'allow';
  const overlap = takeTurns ? 'queue' : definition.overlap;
  return taken.reduce(
    (next, at) => join(next, { at, runId: runIdOfTick(next, at), overlap }, time),
    schedule,
  );
}

export const countOf = ({ definition }: LiveSchedule, missed: Missed): number =>
  ({ skip: 0, latest: 1, all: definition.maxCatchUp })[missed];

/** A restored store does not know which ticks have had their run since its backup, so none is made up for. */
function afterRestore(schedule: LiveSchedule, settings: Settings, now: number): LiveSchedule {
  const { restores = 0, pauses } = settings;
  if (restores <= schedule.restores) return schedule;
  const pause = pauses.find(({ id }) => id === 'restore');
  const emptied = { ...schedule, restores, line: waitingOf(schedule), starting: undefined };
  const restoredAt = pause ? Date.parse(pause.at) : now - ON_TIME_MS;
  return takeTicks(dropWaiting(emptied, 'restored'), restoredAt, 0, 'restored');
}

export function upToDate(before: LiveSchedule, settings: Settings, now: number): LiveSchedule {
  const schedule = afterRestore(before, settings, now);
  const { nextAt, definition, pause } = schedule;
  if (pause || nextAt === null || nextAt > now) return schedule;
  const isOnTime = now - new Timetable(definition).last(nextAt, now) <= ON_TIME_MS;
  const count = Math.max(countOf(schedule, definition.missed), isOnTime ? 1 : 0);
  return takeTicks(schedule, now, count, 'missed');
}
