import {
  type AgentDefinition,
  type FieldError,
  parseWith,
  RunRequest,
  type ScheduleDefinition,
  validationFailed,
} from '@belay/messages';
import { type Allowance, under, validateAgainst } from '@belay/rules';
import { checkUser } from '../../agents/tools/knowledge-tools.ts';
import { checkValues } from '../../agents/variables.ts';
import { faultOfCron } from './cron.ts';
import { LABELS, runFieldsOf } from './run-request.ts';
import type { Timing } from './timetable.ts';

/** Its row is written at every tick. */
const MAX_CHARACTERS = 100_000;
/** A run takes 32, and the schedule adds two. */
const MAX_LABELS = 30;

function* checkTiming(timing: Timing, now: number): Generator<FieldError> {
  const { cron, timeZone, everySeconds, startAt, endAt } = timing;
  const fault = cron === undefined ? undefined : faultOfCron(cron, timeZone, now);
  if (fault) yield { path: 'cron', message: fault };
  if ((cron === undefined) === (everySeconds === undefined))
    yield { path: 'cron', message: 'Give either cron or everySeconds.' };
  if (cron === undefined && timeZone !== 'UTC')
    yield { path: 'timeZone', message: 'An interval has no time zone. Remove this, or use cron.' };
  if (startAt && endAt && Date.parse(endAt) < Date.parse(startAt))
    yield { path: 'endAt', message: 'This is before startAt. Give a later time.' };
}

function* checkRunFields(fields: RunRequest): Generator<FieldError> {
  const { labels = {}, context = {} } = fields;
  const message = 'The schedule sets this on each run. Choose another name.';
  for (const label of Object.values(LABELS))
    if (label in labels) yield { path: `labels.${label}`, message };
  if ('schedule' in context) yield { path: 'context.schedule', message };
  if (Object.keys(labels).length > MAX_LABELS)
    yield { path: 'labels', message: `Give at most ${MAX_LABELS}. Put other data in context.` };
  if (JSON.stringify(fields).length > MAX_CHARACTERS) {
    const message = `A schedule holds up to ${MAX_CHARACTERS} characters of input, context and state. Let a tool fetch the rest.`;
    yield { path: 'input', message };
  }
}

/** Refuses at the save what would otherwise fail at every tick. */
export function requireValid(definition: ScheduleDefinition, now: number): void {
  const fields = parseWith(RunRequest, runFieldsOf(definition));
  const errors = [...checkTiming(definition, now), ...checkRunFields(fields)];
  if (errors.length > 0) throw validationFailed(errors);
}

export async function checkAgainst(
  agent: AgentDefinition,
  { input, variables, user }: ScheduleDefinition,
  allowance?: Allowance,
): Promise<FieldError[]> {
  const schema = agent.input?.schema;
  return [
    ...checkValues(agent, variables),
    ...checkUser(agent, user),
    ...under('input', schema ? await validateAgainst(schema, input, allowance) : []),
  ];
}
