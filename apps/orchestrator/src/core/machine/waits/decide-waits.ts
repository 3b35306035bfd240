import { BelayError } from '@belay/messages';
import { BUILT_IN } from '../../../agents/tools/built-in-tools.ts';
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
const LEFT = { ...WITHDRAWN, message: 'The workflow went on without it.' };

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
  // A body may take up a withdrawn wait after its deadline.
  const overdue = Number(args.overdueSeconds ?? 0);
  const until = seconds === undefined ? undefined : since + Math.ceil((seconds - overdue) * 1000);
  const { question, name, options, schema = options && { enum: options } } = args;
  const awaited = { kind, question, schema, name, since, until } as Awaited;
  const questionId = kind === 'question' ? questionIdOf(run, call) : undefined;
  const digest = call.isOfCode ? callDigestOf(call.tool, args) : undefined;
  return { type: 'wait.began', ...ofCall(call), questionId, awaited, digest };
}

type Waiting = Call & { phase: 'wait' };

/** Of a body's waits for one name the newest goes first, since an older one may have lost a race unseen. */
const isOvertaken = (run: ActiveRun, { name, since }: Awaited): boolean =>
  run.body !== undefined &&
  callsOf(run).some(
    (one) => one.phase === 'wait' && one.awaited.name === name && one.awaited.since > since,
  );

function hasEvent(run: ActiveRun, { awaited }: Waiting): boolean {
  const { kind, since, until = Infinity } = awaited;
  const event = run.kept.find(({ name }) => kind === 'event' && name === awaited.name);
  const isLate = until < since && until < (event?.at ?? 0);
  return event !== undefined && !isLate && !isOvertaken(run, awaited);
}

/** A wait whose event has come does not expire while that is held back. */
export const deadlineOf = (run: ActiveRun, call: Waiting): number =>
  hasEvent(run, call) ? Infinity : (call.awaited.until ?? Infinity);

/** Once it has heard of every wait that has ended, has said which waits it wants, and those have passed the gate. */
const isBodyReady = (run: ActiveRun): boolean =>
  !run.body?.commandId &&
  !(run.body?.hasWaitEnded && run.cues.length > 0) &&
  !callsOf(run).some(({ phase, tool }) => phase === 'proposed' && tool === BUILT_IN.event);

/** The oldest event that has a wait. Each is news to a body, which therefore gets one at a time. */
function deliveryOf(run: ActiveRun, waits: Waiting[]): CallEvent | undefined {
  if (run.body && !isBodyReady(run)) return undefined;
  const takers = waits.filter((call) => hasEvent(run, call));
  for (const { name, data } of run.kept) {
    const call = takers.find(({ awaited }) => awaited.name === name);
    if (call) return { ...finish(call, data), usesEvent: name };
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
  if (left) return refuse(left, run.stopping ? WITHDRAWN : LEFT);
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
