import type { Schedule, ScheduleTick } from '@belay/messages';
import { isoOf, type LiveSchedule, type Settled, type Waiting, waitingOf } from './state.ts';
import { Timetable } from './timetable.ts';

const NEXT_TICKS = 5;

const viewOfWaiting = ({ at, trigger, waitsFor }: Waiting): ScheduleTick => ({
  at: isoOf(at),
  trigger: trigger?.id,
  status: 'waiting',
  reason: waitsFor,
});

const viewOfSettled = ({ at, through, ...rest }: Settled): ScheduleTick => ({
  at: isoOf(at),
  through: through === undefined ? undefined : isoOf(through),
  status: rest.runId ? 'started' : 'skipped',
  ...rest,
});

export function ticksOf(schedule: LiveSchedule): ScheduleTick[] {
  const waiting = waitingOf(schedule).map(viewOfWaiting).reverse();
  const ticks = [...waiting, ...schedule.settled.map(viewOfSettled)];
  return ticks.sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
}

export function viewOf(schedule: LiveSchedule, now: number): Schedule {
  const { name, definition, pause, saved, doneThrough } = schedule;
  const next = new Timetable(definition).upcoming(Math.max(now, doneThrough), NEXT_TICKS);
  return {
    name,
    definition,
    status: pause ? 'paused' : schedule.nextAt === null ? 'ended' : 'active',
    pause: pause ? { ...pause, at: isoOf(pause.at) } : null,
    nextTicks: pause ? [] : next.map(isoOf),
    recentTicks: ticksOf(schedule),
    createdAt: isoOf(schedule.createdAt),
    updatedAt: isoOf(saved.at),
    updatedBy: saved.by.actor,
  };
}
