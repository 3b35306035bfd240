import { deriveId } from '@belay/durable';
import type { ToolNotice, ToolOutcome } from '@belay/messages';
import type { ClosedCall, OpenCall, ToolCall } from './state.ts';

// The moves that several decisions end with.

/** After this many lost attempts even an idempotent call goes to an operator. */
const MAX_ATTEMPTS = 5;
const MAX_REASON = 2000;
const LONGEST_PAUSE_MS = 30_000;

export function queued(call: Omit<OpenCall, 'phase'>, now: number): OpenCall {
  return { ...call, phase: { at: 'queued', since: now, isReported: false } };
}

export function paused(call: OpenCall, now: number): OpenCall {
  return withNotice({ ...call, phase: { at: 'paused', since: now } }, { kind: 'paused' });
}

/** A worker had the call, and nobody knows what it did. */
export function lost(call: OpenCall, reason: string, now: number): ToolCall {
  if (call.isWithdrawn) return close(call, outcomeOfWithdrawn(call), now);
  const { idempotent, readOnly } = call.job;
  if (!(idempotent || readOnly) || call.attempts >= MAX_ATTEMPTS) return giveUp(call, reason, now);
  const phase = { at: 'backoff', until: now + 250 * 2 ** call.attempts } as const;
  return withNotice({ ...call, phase }, { kind: 'retrying' });
}

export function outcomeOfWithdrawn({ attempts, job }: OpenCall): ToolOutcome {
  if (attempts === 0) return { kind: 'withdrawn' };
  return job.readOnly
    ? { kind: 'failed', message: 'The run stopped before this call gave a result.' }
    : { kind: 'unknown' };
}

/** It gets no further try. Only a person can say what became of one that may have taken effect. */
export function giveUp(call: OpenCall, reason: string, now: number): ToolCall {
  return call.attempts === 0 || call.job.readOnly
    ? close(call, { kind: 'failed', message: reason.slice(0, MAX_REASON) }, now)
    : askOperator(call, reason);
}

/** As if it had never been claimed. Its worker has surely not run it. */
export function takenBack({ lease, ...call }: OpenCall, now: number): ToolCall {
  const back = queued({ ...call, attempts: call.attempts - 1 }, now);
  return back.isWithdrawn ? close(back, outcomeOfWithdrawn(back), now) : back;
}

/** It is offered again and again, since a worker with the old code may come at any time. */
export function awaitingOldCode(call: OpenCall, why: string, now: number): ToolCall {
  const back = takenBack(call, now);
  if (back.outcome) return back;
  const pauseMs = Math.min(Math.max((now - call.createdAt) / 4, 100), LONGEST_PAUSE_MS);
  const waiting = { ...back, phase: { at: 'backoff', until: now + Math.ceil(pauseMs) } } as const;
  const notice = { kind: 'old_code', reason: why.slice(0, MAX_REASON) } as const;
  return call.notice?.notice.kind === notice.kind ? waiting : withNotice(waiting, notice);
}

/** Once a person has been asked, that stands, and the token can still answer them. */
export function finishingLater(call: OpenCall, seconds: number, now: number): ToolCall | undefined {
  if (call.phase.at === 'later' || call.phase.at === 'unknown') return undefined;
  if (call.isWithdrawn) return close(call, outcomeOfWithdrawn(call), now);
  const until = now + Math.ceil(seconds * 1000);
  return withNotice(
    { ...workedUntil(call, now), phase: { at: 'later', until } },
    { kind: 'later', until: new Date(until).toISOString() },
  );
}

export function askOperator(call: OpenCall, reason: string): OpenCall {
  const approvalId = deriveId('approval', call.id, call.notice?.number ?? 0);
  return withNotice(
    { ...call, phase: { at: 'unknown', approvalId, reason: reason.slice(0, MAX_REASON) } },
    { kind: 'outcome_unknown', approvalId },
  );
}

export function conclude(call: OpenCall, outcome: ToolOutcome, now: number): ToolCall {
  if (call.phase.at !== 'unknown') return close(call, outcome, now);
  return { ...call, phase: { at: 'resolving', approvalId: call.phase.approvalId, outcome } };
}

export function close(call: OpenCall, outcome: ToolOutcome, endedAt: number): ClosedCall {
  const { job, phase, lease, isWithdrawn, declined, notice, ...kept } = call;
  return { ...kept, outcome, job: { tool: job.tool, callId: job.callId }, endedAt };
}

export const mayHaveHappened = (outcome: ToolOutcome): boolean =>
  outcome.kind === 'failed'
    ? Boolean(outcome.mayHaveActed)
    : outcome.kind === 'succeeded' || outcome.kind === 'unknown';

/** Whether it counts against a limit stays known, since the ledger may yet ask. */
export function erased(call: ClosedCall): ClosedCall {
  const child = call.child && { ...call.child, effects: undefined };
  return {
    ...call,
    child,
    job: null,
    outcome: { kind: mayHaveHappened(call.outcome) ? 'unknown' : 'withdrawn' },
  };
}

/** Only the time that a worker held the call counts against the run. */
export function workedUntil(call: OpenCall, end: number): OpenCall {
  if (call.phase.at !== 'claimed') return call;
  return { ...call, activeMs: call.activeMs + Math.max(0, end - call.phase.since) };
}

export function withNotice(call: OpenCall, notice: ToolNotice): OpenCall {
  return { ...call, notice: { number: (call.notice?.number ?? 0) + 1, notice } };
}
