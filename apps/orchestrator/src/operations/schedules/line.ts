// A tick's way through the line, to a run or to being skipped.
import { MAX_WAITING_TICKS } from '@belay/messages';
import { requestOf } from './run-request.ts';
import { type LiveSchedule, type Reason, type Settled, type Waiting, waitingOf } from './state.ts';
import { Timetable } from './timetable.ts';

const KEPT_SETTLED = 20;
/** Each is read before a start. */
const KEPT_OPEN_RUNS = 100;

/** What was found outside the row, for the tick at the front. */
export interface Look {
  runId: string;
  endedRunIds: string[];
  hasRoom: boolean;
}

/** Skips that follow each other make one entry, so that they do not push the runs out of the history. */
export function settle(schedule: LiveSchedule, tick: Settled): LiveSchedule {
  const [last, ...older] = schedule.settled;
  const continues =
    last?.reason !== undefined &&
    last.reason === tick.reason &&
    last.message === tick.message &&
    !(last.trigger ?? tick.trigger) &&
    new Timetable(schedule.definition).after(last.through ?? last.at) === tick.at;
  const settled = continues
    ? [{ ...last, through: tick.through ?? tick.at }, ...older]
    : [tick, ...schedule.settled].slice(0, KEPT_SETTLED);
  return { ...schedule, settled };
}

function skip(schedule: LiveSchedule, tick: Waiting, reason: Reason): LiveSchedule {
  return settle(schedule, { at: tick.at, trigger: tick.trigger?.id, reason });
}

export function dropWaiting(
  schedule: LiveSchedule,
  reason: Reason,
  goes: (tick: Waiting) => boolean = () => true,
): LiveSchedule {
  const rest = { ...schedule, line: schedule.line.filter((tick) => !goes(tick)) };
  return schedule.line.filter(goes).reduce((next, tick) => skip(next, tick, reason), rest);
}

export function join(before: LiveSchedule, tick: Waiting, now: number): LiveSchedule {
  const schedule = tick.overlap === 'cancel' ? dropWaiting(before, 'replaced') : before;
  const ahead = waitingOf(schedule).length;
  if (tick.overlap === 'skip' && ahead > 0) return skip(schedule, tick, 'overlap');
  if (schedule.line.length >= MAX_WAITING_TICKS) return skip(schedule, tick, 'queue_full');
  const goesFirst = ahead === 0 || (tick.trigger && tick.overlap === 'allow');
  return goesFirst
    ? { ...schedule, line: [tick, ...schedule.line], movedAt: now }
    : { ...schedule, line: [...schedule.line, tick] };
}

/** A look for another tick is stale: it may miss a run that has started and ended since. */
export function afterLook(before: LiveSchedule, look: Look, now: number): LiveSchedule {
  const [tick, ...line] = before.line;
  if (before.starting || tick?.runId !== look.runId) return before;
  const openRunIds = before.openRunIds.filter((id) => !look.endedRunIds.includes(id));
  const schedule = { ...before, openRunIds };

  const overlaps = openRunIds.length > 0 && tick.overlap !== 'allow';
  if (overlaps && tick.overlap === 'skip')
    return skip({ ...schedule, line, movedAt: now }, tick, 'overlap');
  if (overlaps || !look.hasRoom)
    return { ...schedule, line: [{ ...tick, waitsFor: overlaps ? 'overlap' : 'quota' }, ...line] };

  const { actor, agents } = tick.trigger?.by ?? schedule.saved.by;
  const by = { actor, agents: schedule.saved.by.agents ?? agents };
  const starting = {
    tick: { ...tick, waitsFor: undefined },
    request: requestOf(schedule, tick),
    by,
  };
  return { ...schedule, line, starting, movedAt: now };
}

export function afterStart(
  schedule: LiveSchedule,
  { runId, refusal }: { runId: string; refusal?: string },
  now: number,
): LiveSchedule {
  const { starting, ...rest } = schedule;
  if (starting?.tick.runId !== runId) return schedule;
  const tick = { at: starting.tick.at, trigger: starting.tick.trigger?.id };
  if (refusal !== undefined)
    return settle({ ...rest, movedAt: now }, { ...tick, reason: 'refused', message: refusal });
  const openRunIds = [...rest.openRunIds, runId].slice(-KEPT_OPEN_RUNS);
  return settle({ ...rest, openRunIds, movedAt: now }, { ...tick, runId });
}
