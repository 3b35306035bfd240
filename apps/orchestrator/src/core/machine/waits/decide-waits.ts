import { BelayError } from '@belay/messages';
import type { CallEvent, StepEvent } from '../events.ts';
import type { FromOutside } from '../inputs.ts';
import {
  type ActiveRun,
  type Awaited,
  type Call,
  callsOf,
  isCalledOff,
  type RunState,
} from '../state.ts';
import { finish, ofCall, refuse, WITHDRAWN } from '../tools/call-events.ts';
import { callDigestOf } from '../tools/effects.ts';
import type { Arguments } from '../tools/verdicts.ts';

const MAX_KEPT_EVENTS = 100;

/** That of a child begins with the child's id, so that it can be answered through any run above. */
export const questionIdOf = ({ id, head }: ActiveRun, call: { id: string }): string =>
  head.parent ? `${id}:${call.id}` : call.id;

export function beginWait(
  run: ActiveRun,
  call: Call,
  kind: Awaited['kind'],
  args: Arguments,
  since: number,
): CallEvent {
  const seconds = (args.seconds ?? args.timeoutSeconds ?? run.definition.waits?.maxSeconds) as
    number | undefined;
  const until = seconds === undefined ? undefined : since + Math.ceil(seconds * 1000);
  const { question, name, options, schema = options && { enum: options } } = args;
  const awaited = { kind, question, schema, name, since, until } as Awaited;
  const questionId = kind === 'question' ? questionIdOf(run, call) : undefined;
  const digest = call.isOfCode ? callDigestOf(call.tool, args) : undefined;
  return { type: 'wait.began', ...ofCall(call), questionId, awaited, digest };
}

/** The loser of a race stays open, and must not take the event from the next turn of its loop. */
const isOvertaken = (run: ActiveRun, { name, since }: Awaited): boolean =>
  run.body !== undefined &&
  callsOf(run).some(
    (one) => one.phase === 'wait' && one.awaited.name === name && one.awaited.since > since,
  );

function endOf(run: ActiveRun, call: Call, now: number): CallEvent | undefined {
  const isOwnWait =
    call.phase === 'wait' || (call.phase === 'proposed' && call.unjudged !== undefined);
  if (isOwnWait && isCalledOff(run, call)) return refuse(call, WITHDRAWN);
  if (call.phase !== 'wait') return undefined;
  const { kind, name, until = Infinity } = call.awaited;
  const event = run.kept.find((one) => kind === 'event' && one.name === name);
  if (event && !isOvertaken(run, call.awaited))
    return { ...finish(call, event.data), usesEvent: name };
  if (now < until) return undefined;
  if (kind === 'sleep') return finish(call, { now: new Date(now).toISOString() });
  const what = kind === 'event' ? 'The event did not come' : 'Nobody answered';
  return refuse(call, { code: 'wait_expired', message: `${what} in time.` });
}

/** Of the first call that the run itself can end. */
export function endOfAWait(run: ActiveRun, now: number): CallEvent | undefined {
  for (const call of callsOf(run)) {
    const event = endOf(run, call, now);
    if (event) return event;
  }
  return undefined;
}

export function onOutside(run: RunState, input: FromOutside): StepEvent[] {
  const { mark, by } = input;
  if (mark && run.heard?.includes(mark)) return [];
  if (run.ending || run.stopping)
    throw new BelayError('conflict', `The run "${run.id}" has ended, and waits for nothing.`);
  if (input.type === 'event') {
    if (run.kept.length < MAX_KEPT_EVENTS)
      return [{ type: 'event.received', name: input.name, data: input.data, mark, by }];
    const message = `The run keeps ${MAX_KEPT_EVENTS} events that it has yet to take. Send this one later.`;
    throw new BelayError('too_many_requests', message);
  }
  const call = callsOf(run).find(
    (one) =>
      one.phase === 'wait' &&
      one.awaited.kind === 'question' &&
      questionIdOf(run, one) === input.questionId,
  );
  if (call) return [{ ...finish(call, input.answer), approvers: [by.name], mark }];
  const message = 'That question is not open. Read the run again to see what it waits for.';
  throw new BelayError('conflict', message);
}
