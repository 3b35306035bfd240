import { deriveId, type Moment, type RowMachine, type Tick } from '@belay/durable';
import type {
  ApprovalClosed,
  Settlement,
  ToolCommand,
  ToolNotice,
  ToolOutcome,
} from '@belay/messages';
import { closeOfHold, owed } from './owed.ts';
import {
  type ClosedCall,
  isClaimedWith,
  type OpenCall,
  type Phase,
  type ToolCall,
} from './state.ts';

/** After this many lost attempts even an idempotent call goes to an operator. */
const MAX_ATTEMPTS = 5;
const MAX_REASON = 2000;

type Command = ToolCommand & { traceparent?: string };
type Claimed = Phase & { at: 'claimed' };

export type ToolInput =
  | Command
  | { type: 'claim'; lease: string; claimId?: string }
  | { type: 'heartbeat'; lease: string }
  | { type: 'settle'; settlement: Settlement };

/** This row alone decides between claim, lapse, denial and withdrawal. */
export const toolCallMachine: RowMachine<ToolCall, ToolInput> = {
  name: 'tool_calls',
  format: 1,
  decide(call, input, at) {
    const next = call ? !call.outcome && nextOf(call, input, at.now) : created(input, at);
    return next ? [next] : [];
  },
  owed,
  reply(call, input) {
    if (!call || !input.type.startsWith('tool.')) return [];
    // A grant may come for a call that was withdrawn or denied first, and so has none of its own.
    const isFromHold = input.type === 'tool.inquire' || 'grant' in input;
    return call.outcome && isFromHold ? [...owed(call), closeOfHold(call)] : owed(call);
  },
  dueAt(call) {
    if (call.outcome) return null;
    const { phase } = call;
    if (phase.at === 'claimed') return Math.min(lapsesAt(call, phase), overrunsAt(call, phase));
    return phase.at === 'backoff' ? phase.until : null;
  },
};

const lapsesAt = ({ job }: OpenCall, { heardAt }: Claimed): number =>
  heardAt + Math.ceil(job.leaseSeconds * 1000);

const overrunsAt = ({ job, activeMs }: OpenCall, { since, hasOverrun }: Claimed): number =>
  hasOverrun ? Infinity : since + Math.ceil(job.activeMsLeft - activeMs);

function created(input: ToolInput | Tick, { tenant, now }: Moment): ToolCall | undefined {
  if (input.type !== 'tool.run' && input.type !== 'tool.withdraw' && input.type !== 'tool.deny')
    return undefined;
  const { id, runId, traceparent } = input;
  const call = {
    tenant,
    id,
    runId,
    traceparent,
    createdAt: now,
    attempts: 0,
    activeMs: 0,
    settled: [],
  };
  if (input.type !== 'tool.run') {
    const outcome: ToolOutcome = input.type === 'tool.deny' ? input.outcome : { kind: 'withdrawn' };
    return { ...call, outcome, job: null, endedAt: now };
  }
  const { job, grant } = input;
  const queued: OpenCall = { ...call, job, grant, phase: { at: 'queued' }, isWithdrawn: false };
  if (!job.isInDoubt) return queued;
  return lost(
    { ...queued, attempts: 1 },
    'A worker had this call when the earlier run was stopped.',
    now,
  );
}

function nextOf(call: OpenCall, input: ToolInput | Tick, now: number): ToolCall | undefined {
  const { phase } = call;
  switch (input.type) {
    case 'claim': {
      if (phase.at !== 'queued') return undefined;
      const claimed = {
        at: 'claimed',
        claimId: input.claimId,
        since: now,
        heardAt: now,
        hasOverrun: false,
      } as const;
      return { ...call, phase: claimed, lease: input.lease, attempts: call.attempts + 1 };
    }
    case 'heartbeat':
      // A withdrawn call is not renewed, so a worker cannot keep a cancelled run open.
      if (phase.at !== 'claimed' || call.isWithdrawn || !isClaimedWith(call, input.lease))
        return undefined;
      return { ...call, phase: { ...phase, heardAt: now } };
    case 'settle':
      return onSettle(call, input.settlement, now);
    case 'tool.withdraw':
      return call.isWithdrawn ? undefined : onWithdraw({ ...call, isWithdrawn: true }, now);
    case 'approval.closed':
      return onOperator(call, input, now);
    case 'tick':
      return onTick(call, now);
    case 'tool.run':
    case 'tool.deny':
    case 'tool.inquire':
      return undefined;
  }
}

function onTick(call: OpenCall, now: number): ToolCall | undefined {
  const { phase } = call;
  if (phase.at === 'backoff' && now >= phase.until) return { ...call, phase: { at: 'queued' } };
  if (phase.at !== 'claimed') return undefined;
  if (now >= lapsesAt(call, phase))
    return lost(
      workedUntil(call, phase.heardAt),
      'The worker fell silent, and its lease lapsed.',
      now,
    );
  if (now < overrunsAt(call, phase)) return undefined;
  return withNotice({ ...call, phase: { ...phase, hasOverrun: true } }, { kind: 'out_of_time' });
}

function onSettle(
  before: OpenCall,
  { lease, result, error }: Settlement,
  now: number,
): ToolCall | undefined {
  const { phase } = before;
  if (lease !== before.lease || phase.at === 'resolving') return undefined;
  const settled = before.settled.includes(lease) ? before.settled : [...before.settled, lease];
  const call = workedUntil(
    { ...before, settled },
    phase.at === 'claimed' ? Math.min(now, lapsesAt(before, phase)) : now,
  );
  if (error?.outcomeUnknown)
    return phase.at === 'claimed' ? lost(call, error.message, now) : undefined;

  const outcome: ToolOutcome = error
    ? { kind: 'failed', message: error.message }
    : { kind: 'succeeded', result };
  return conclude(call, outcome, now);
}

function onWithdraw(call: OpenCall, now: number): ToolCall {
  if (call.phase.at === 'claimed' || call.phase.at === 'resolving') return call;
  return conclude(call, { kind: call.attempts === 0 ? 'withdrawn' : 'unknown' }, now);
}

function onOperator(
  call: OpenCall,
  { id, decision }: ApprovalClosed,
  now: number,
): ToolCall | undefined {
  const { phase } = call;
  if (!('approvalId' in phase) || phase.approvalId !== id) return undefined;
  if (decision?.decision === 'succeeded')
    return close(call, { kind: 'succeeded', result: decision.result }, now);
  if (decision?.decision === 'failed')
    return close(call, { kind: 'failed', message: decision.reason }, now);
  // A result that has come in meanwhile beats a retry, which would repeat its effect.
  if (phase.at === 'resolving') return close(call, phase.outcome, now);
  if (decision?.decision !== 'retry') return undefined;
  return withNotice({ ...call, phase: { at: 'queued' } }, { kind: 'retrying' });
}

/** A worker had the call, and nobody knows what it did. */
function lost(call: OpenCall, reason: string, now: number): ToolCall {
  if (call.isWithdrawn) return close(call, { kind: 'unknown' }, now);
  if (call.job.idempotent && call.attempts < MAX_ATTEMPTS) {
    const phase = { at: 'backoff', until: now + 250 * 2 ** call.attempts } as const;
    return withNotice({ ...call, phase }, { kind: 'retrying' });
  }
  const approvalId = deriveId('approval', call.id, call.attempts);
  return withNotice(
    { ...call, phase: { at: 'unknown', approvalId, reason: reason.slice(0, MAX_REASON) } },
    { kind: 'outcome_unknown', approvalId },
  );
}

function conclude(call: OpenCall, outcome: ToolOutcome, now: number): ToolCall {
  if (call.phase.at !== 'unknown') return close(call, outcome, now);
  return { ...call, phase: { at: 'resolving', approvalId: call.phase.approvalId, outcome } };
}

function close(call: OpenCall, outcome: ToolOutcome, endedAt: number): ClosedCall {
  const { job, phase, lease, isWithdrawn, notice, ...kept } = call;
  return { ...kept, outcome, job: { tool: job.tool, callId: job.callId }, endedAt };
}

/** Only the time that a worker held the call counts against the run. */
function workedUntil(call: OpenCall, end: number): OpenCall {
  if (call.phase.at !== 'claimed') return call;
  return { ...call, activeMs: call.activeMs + Math.max(0, end - call.phase.since) };
}

function withNotice(call: OpenCall, notice: ToolNotice): OpenCall {
  return { ...call, notice: { number: (call.notice?.number ?? 0) + 1, notice } };
}
