import type { Settings } from '@belay/access';
import type { Outgoing } from '@belay/bus';
import type { Moment, RowMachine, Tick } from '@belay/durable';
import { canonicalJson } from '@belay/messages';
import { afterRequest, type Request } from './decide-changes.ts';
import { upToDate } from './due-ticks.ts';
import { afterLook, afterStart, type Look } from './line.ts';
import { type ScheduleRow, waitingOf } from './state.ts';

const SOONEST_RECHECK_MS = 1000;
const LATEST_RECHECK_MS = 15_000;

export type ScheduleInput =
  | Tick
  | Request
  | ({ type: 'looked' } & Look)
  | { type: 'started'; runId: string; refusal?: string }
  | { type: 'told'; revision: number };

function after(
  row: ScheduleRow,
  input: ScheduleInput,
  at: Moment,
  settings: Settings,
): ScheduleRow {
  const { live, untold } = row;
  switch (input.type) {
    case 'tick':
      return row;
    case 'looked':
      return { ...row, live: live && afterLook(live, input, at.now) };
    case 'started':
      return { ...row, live: live && afterStart(live, input, at.now) };
    case 'told':
      return { ...row, untold: untold.filter(({ revision }) => revision > input.revision) };
    default:
      return afterRequest(row, input, at, settings);
  }
}

/** Names each piece of work that the row waits for, and since when. */
function workOf({ live, untold }: ScheduleRow): { id: string; since: number }[] {
  const [tick] = live ? waitingOf(live) : [];
  const change = untold.at(-1);
  return [
    ...(live && tick ? [{ id: tick.runId, since: live.movedAt }] : []),
    ...(change ? [{ id: `${change.revision}`, since: change.at }] : []),
  ];
}

/** A run does not report its end to a schedule, so one that waits looks again, less often as time passes. */
function recheckAt(since: number, now: number): number {
  const tenth = Math.ceil((now - since) / 10);
  return now + Math.min(Math.max(tenth, SOONEST_RECHECK_MS), LATEST_RECHECK_MS);
}

/** This row alone decides whether a tick has a run. */
export const scheduleMachine: RowMachine<ScheduleRow, ScheduleInput, Settings> = {
  name: 'schedules',
  format: 1,
  decide(stored, input, at, settings) {
    const before = stored ?? { revision: 0, untold: [] };
    // Ticks that are due come first, or a pause or a new timetable could swallow one.
    const current = { ...before, live: before.live && upToDate(before.live, settings, at.now) };
    const next = after(current, input, at, settings);
    return canonicalJson(next) === canonicalJson(before) ? [] : [next];
  },
  owed: (row, { tenant, id: name }) =>
    workOf(row).map(({ id }): Outgoing => {
      const key = `${tenant}/${name}`;
      const body = { type: 'schedule.due', name } as const;
      return { topic: 'schedules', key, id: `schedule/${name}/${id}`, tenant, body };
    }),
  dueAt(row, now) {
    const tickAt = row.live?.pause ? null : (row.live?.nextAt ?? null);
    const times = workOf(row).map(({ since }) => recheckAt(since, now));
    return times.length > 0 ? Math.min(tickAt ?? Infinity, ...times) : tickAt;
  },
};
