// What people do to a schedule.
import { seesAgent, type Settings } from '@belay/access';
import type { Moment } from '@belay/durable';
import {
  BelayError,
  canonicalJson,
  type Overlap,
  type ScheduleDefinition,
  type SchedulePause,
  type ScheduleResume,
} from '@belay/messages';
import { countOf, takeTicks } from './due-ticks.ts';
import { dropWaiting, join } from './line.ts';
import {
  type Change,
  type LiveSchedule,
  runIdOfTrigger,
  type ScheduleRow,
  type Starter,
  waitingOf,
} from './state.ts';
import { Timetable, timingOf } from './timetable.ts';

export type Request = { by: Starter } & (
  | { type: 'save'; definition: ScheduleDefinition }
  | ({ type: 'pause' } & SchedulePause)
  | ({ type: 'resume' } & ScheduleResume)
  | { type: 'trigger'; id: string; overlap?: Overlap }
  | { type: 'delete' }
);

type Save = Request & { type: 'save' };
type Outcome = Pick<Change, 'type' | 'data'> & { live: LiveSchedule | undefined };

export function visibleTo(
  requester: Starter,
  row: ScheduleRow | undefined,
  name: string,
): LiveSchedule {
  if (row?.live && seesAgent(requester, row.live.definition.agent)) return row.live;
  throw new BelayError('not_found', `There is no schedule "${name}". Check its name.`);
}

function save(
  { live }: ScheduleRow,
  { definition, by }: Save,
  { id: name, now }: Moment,
  { restores = 0 }: Settings,
): Outcome | undefined {
  if (live && !seesAgent(by, live.definition.agent))
    throw new BelayError('forbidden', `Another agent has the schedule "${name}". Use a new name.`);
  if (live && canonicalJson(live.definition) === canonicalJson(definition)) return undefined;

  const timing = timingOf(definition);
  const doneThrough = live?.doneThrough ?? 0;
  const keepsTime = live && canonicalJson(timingOf(live.definition)) === canonicalJson(timing);
  const nextAt = keepsTime ? live.nextAt : new Timetable(timing).after(Math.max(now, doneThrough));
  const fresh = { name, createdAt: now, movedAt: now, doneThrough, restores };
  const base = live ?? { ...fresh, line: [], openRunIds: [], settled: [] };
  // No erasure reaches this record, so it leaves out the input, the context and the user.
  const { agent, overlap, missed } = definition;
  return {
    live: { ...base, definition, nextAt, saved: { at: now, by } },
    type: 'schedule.saved',
    data: { agent, ...timing, overlap, missed },
  };
}

function operate(
  live: LiveSchedule,
  request: Exclude<Request, Save>,
  now: number,
): Outcome | undefined {
  switch (request.type) {
    case 'pause': {
      if (live.pause) return undefined;
      const { by, reason } = request;
      const paused = { ...live, pause: { at: now, by: by.actor, reason } };
      const emptied = dropWaiting(paused, 'paused', ({ trigger }) => !trigger);
      return { live: emptied, type: 'schedule.paused', data: { reason } };
    }
    case 'resume': {
      if (!live.pause) return undefined;
      const { missed = 'skip' } = request;
      const resumed = takeTicks(
        { ...live, pause: undefined },
        now,
        countOf(live, missed),
        'paused',
      );
      return { live: resumed, type: 'schedule.resumed', data: { missed } };
    }
    case 'trigger': {
      const { id, by, overlap = live.definition.overlap } = request;
      const isRepeat =
        waitingOf(live).some(({ trigger }) => trigger?.id === id) ||
        live.settled.some(({ trigger }) => trigger === id);
      if (isRepeat) return undefined;
      const tick = { at: now, runId: runIdOfTrigger(live, id), overlap, trigger: { id, by } };
      return { live: join(live, tick, now), type: 'schedule.triggered', data: { id, overlap } };
    }
    case 'delete':
      return { live: undefined, type: 'schedule.deleted', data: {} };
  }
}

export function afterRequest(
  row: ScheduleRow,
  request: Request,
  at: Moment,
  settings: Settings,
): ScheduleRow {
  const outcome =
    request.type === 'save'
      ? save(row, request, at, settings)
      : operate(visibleTo(request.by, row, at.id), request, at.now);
  if (!outcome) return row;
  const { live, type, data } = outcome;
  const revision = row.revision + 1;
  const change = { type, at: at.now, actor: request.by.actor, data: { name: at.id, ...data } };
  return { live, revision, untold: [...row.untold, { ...change, revision }] };
}
