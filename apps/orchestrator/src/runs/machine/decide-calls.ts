import { deriveId } from '@belay/durable';
import type { ApprovalClosed, ToolFinished, ToolNoticed, ToolOutcome } from '@belay/messages';
import type { CallError, CallEvent, CallResult, OfCall, RunEvent } from './events.ts';
import { advance } from './evolve.ts';
import type { CallVerdict } from './inputs.ts';
import { askModel, end, stop, timedOut } from './moves.ts';
import { type ActiveRun, type Call, type CallHead, callsOf } from './state.ts';

const WITHDRAWN: CallError = {
  code: 'withdrawn',
  message: 'The run stopped before this call ran.',
};

const ofCall = ({ id, tool }: CallHead): OfCall => ({ callId: id, tool });

function refuse(call: CallHead, error: CallError): CallEvent {
  return { type: 'tool.finished', ...ofCall(call), error, activeMs: 0 };
}

/** A repeated reply finds its call past the phase, and so records nothing. */
function callIn<Phase extends Call['phase']>(
  run: ActiveRun,
  phase: Phase,
  id: string,
): (Call & { phase: Phase }) | undefined {
  return callsOf(run).find(
    (call): call is Call & { phase: Phase } => call.id === id && call.phase === phase,
  );
}

export function openCall(call: CallHead, verdict: CallVerdict): CallEvent {
  switch (verdict.action) {
    case 'refuse':
      return refuse(call, verdict.error);
    case 'allow':
      return {
        type: 'tool.requested',
        ...ofCall(call),
        arguments: verdict.arguments,
        modified: false,
      };
    case 'require_approval': {
      const { action, ...asked } = verdict;
      return {
        type: 'approval.requested',
        ...ofCall(call),
        approvalId: deriveId('approval', call.id),
        ...asked,
      };
    }
  }
}

/** Adds the run's next move, if these events finish the last call of the turn. */
export function withNextTurn(before: ActiveRun, events: CallEvent[], now: number): RunEvent[] {
  const run = events.reduce((current, event) => advance(current, event, now), before);
  if (run.step.at === 'tools') return events;
  return [...events, run.stopping ? end(run.stopping) : askModel(run)];
}

export function onApprovalClosed(run: ActiveRun, reply: ApprovalClosed, now: number): RunEvent[] {
  const call = callIn(run, 'approval', reply.callId);
  if (call?.approvalId !== reply.id) return [];
  const { status, decision } = reply;
  const closed = {
    type: 'approval.closed',
    ...ofCall(call),
    approvalId: reply.id,
    status,
    decision,
  } as const;
  return withNextTurn(
    run,
    [closed, run.stopping ? refuse(call, WITHDRAWN) : followDecision(call, reply)],
    now,
  );
}

function followDecision(
  call: Call & { phase: 'approval' },
  { decision }: ApprovalClosed,
): CallEvent {
  switch (decision?.decision) {
    case 'approve':
      return {
        type: 'tool.requested',
        ...ofCall(call),
        arguments: call.arguments,
        modified: false,
      };
    case 'modify':
      return {
        type: 'tool.requested',
        ...ofCall(call),
        arguments: decision.arguments,
        modified: true,
      };
    case 'reject':
      return refuse(call, {
        code: 'rejected',
        message: `A person rejected this call: ${decision.reason}`,
      });
    default:
      return refuse(call, {
        code: 'approval_expired',
        message: 'Nobody approved this call in time.',
      });
  }
}

export function onToolNotice(run: ActiveRun, { id, number, notice }: ToolNoticed): RunEvent[] {
  const call = callIn(run, 'tool', id);
  if (!call || number <= call.notices) return [];
  const noticed = { type: 'tool.noticed', ...ofCall(call), number, notice } as const;
  return notice.kind === 'out_of_time' ? [noticed, ...stop(run, timedOut(run))] : [noticed];
}

export function onToolFinished(
  run: ActiveRun,
  { id, outcome, activeMs }: ToolFinished,
  now: number,
): RunEvent[] {
  const call = callIn(run, 'tool', id);
  if (!call) return [];
  return withNextTurn(
    run,
    [{ type: 'tool.finished', ...ofCall(call), ...resultOf(outcome), activeMs }],
    now,
  );
}

function resultOf(outcome: ToolOutcome): CallResult {
  switch (outcome.kind) {
    case 'succeeded':
      return { result: outcome.result };
    case 'failed':
      return { error: { code: 'tool_failed', message: outcome.message } };
    case 'withdrawn':
      return { error: WITHDRAWN };
    case 'unknown':
      return {
        error: {
          code: 'outcome_unknown',
          message: 'A worker took this call, and it may have run.',
        },
      };
  }
}
