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

type Waiting = Call & { phase: 'wait' };

/** A loser that the SDK cannot see stays open, and must not take the event from the next turn of its loop. */
const isOvertaken = (run: ActiveRun, { name, since }: Awaited): boolean =>
  run.body !== undefined &&
  callsOf(run).some(
    (one) => one.phase === 'wait' && one.awaited.name === name && one.awaited.since > since,
  );

const takes = (run: ActiveRun, { awaited }: Waiting, event: { name: string }): boolean =>
  awaited.kind === 'event' && awaited.name === event.name && !isOvertaken(run, awaited);

/** A wait whose event has come does not expire while that is held back. */
export const deadlineOf = (run: ActiveRun, call: Waiting): number =>
  run.kept.some((event) => takes(run, call, event)) ? Infinity : (call.awaited.until ?? Infinity);

/** A body gets one at a time, the oldest first, and only once it has said which waits it still wants. */
function deliveryOf(run: ActiveRun, waits: Waiting[]): CallEvent | undefined {
  if (run.body && (run.body.commandId ?? run.cues[0])) return undefined;
  for (const event of run.kept) {
    const call = waits.find((one) => takes(run, one, event));
    if (call) return { ...finish(call, event.data), usesEvent: event.name };
  }
  return undefined;
}

function expiryOf(call: Waiting, now: number): CallEvent {
  const { kind } = call.awaited;
  if (kind === 'sleep') return finish(call, { now: new Date(now).toISOString() });
  const what = kind === 'event' ? 'The event did not come' : 'Nobody answered';
  return refuse(call, { code: 'wait_expired', message: `${what} in time.` });
}

const isOwnWait = (call: Call): boolean =>
  call.phase === 'wait' || (call.phase === 'proposed' && call.unjudged !== undefined);

/** Of the first call that the run itself can end. */
export function endOfAWait(run: ActiveRun, now: number): CallEvent | undefined {
  const own = callsOf(run).filter(isOwnWait);
  if (own.length === 0) return undefined;
  const left = own.find((call) => isCalledOff(run, call));
  if (left) return refuse(left, WITHDRAWN);
  const waits = own.filter((call) => call.phase === 'wait');
  const due = waits.find((call) => now >= deadlineOf(run, call));
  return deliveryOf(run, waits) ?? (due && expiryOf(due, now));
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
