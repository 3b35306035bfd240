import type { RunRequest, ScheduleDefinition } from '@belay/messages';
import { isoOf, type LiveSchedule, type Waiting } from './state.ts';

export const LABELS = { schedule: 'belay.schedule', tick: 'belay.tick', trigger: 'belay.trigger' };

export function runFieldsOf(definition: ScheduleDefinition): RunRequest {
  const { cron, timeZone, everySeconds, startAt, endAt, overlap, missed, maxCatchUp, ...fields } =
    definition;
  return fields;
}

/** Lists and reports read where a run came from in its labels, and tools in its context. */
export function requestOf({ name, definition }: LiveSchedule, tick: Waiting): RunRequest {
  const fields = runFieldsOf(definition);
  const at = isoOf(tick.at);
  const source = tick.trigger ? { [LABELS.trigger]: tick.trigger.id } : { [LABELS.tick]: at };
  return {
    ...fields,
    id: tick.runId,
    labels: { ...fields.labels, [LABELS.schedule]: name, ...source },
    context: { ...fields.context, schedule: { name, at } },
  };
}
