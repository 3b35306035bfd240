import { deriveId } from '@belay/durable';
import { asksOf } from '../limits.ts';
import type {
  ApprovalCause,
  ApprovalClosed,
  ToolFinished,
  ToolNoticed,
  ToolOutcome,
} from '@belay/messages';
import type { CallError, CallEvent, CallResult, OfCall, RunEvent } from './events.ts';
import { advance } from './evolve.ts';
import type { CallVerdict } from './inputs.ts';
import { askModel, end, stop, timedOut } from './moves.ts';
import { type ActiveRun, type Arguments, type Call, type CallHead, callsOf } from './state.ts';

const WITHDRAWN: CallError = {
  code: 'withdrawn',
  message: 'The run stopped before this call ran.',
};

const ofCall = ({ id, tool }: CallHead): OfCall => ({ callId: id, tool });

function refuse(call: CallHead, error: CallError): CallEvent {
  return { type: 'tool.finished', ...ofCall(call), error, activeMs: 0 };
}

// A repeated reply finds its call past the phase, and so records nothing.

function callOfCommand(run: ActiveRun, id: string): (Call & { phase: 'tool' }) | undefined {
  return callsOf(run)
    .filter((call) => call.phase === 'tool')
    .find(({ commandId }) => commandId === id);
}

function callOfApproval(run: ActiveRun, id: string): (Call & { phase: 'approval' }) | undefined {
  return callsOf(run)
    .filter((call) => call.phase === 'approval')
    .find(({ approvalId }) => approvalId === id);
}

function askPerson(run: ActiveRun, call: CallHead, args: Arguments, by: ApprovalCause): CallEvent {
  const approvalId = deriveId('approval', run.id, call.id);
  return { type: 'approval.requested', ...ofCall(call), approvalId, arguments: args, by };
}

/** The next step of a call that the gate has judged, or that a person has let pass. */
function openCall(run: ActiveRun, call: CallHead, verdict: CallVerdict): CallEvent {
  if (verdict.action === 'refuse') return refuse(call, verdict.error);
  const {
    modified = false,
    isApproved = false,
    inDoubtSince,
  } = verdict.action === 'allow' ? verdict : {};
  const thenAsk = verdict.action === 'require_approval' ? verdict.by : undefined;
  const asks = asksOf(run, call.tool, verdict.arguments);
  if (!Array.isArray(asks)) return refuse(call, asks);
  if (thenAsk && asks.length === 0) return askPerson(run, call, verdict.arguments, thenAsk);

  // A command's row is used once, so a call that may have had one before takes a new id.
  const isOnlyCommand = asks.length === 0 && run.head.resumedFrom === undefined;
  const commandId = isOnlyCommand ? call.id : deriveId('call', run.id, call.id, String(isApproved));
  const order = {
    commandId,
    arguments: verdict.arguments,
    modified,
    isApproved,
    inDoubtSince,
    asks,
    thenAsk,
  };
  return { type: 'tool.requested', ...ofCall(call), order };
}

/** One verdict for each call that is still only proposed, in order. */
export function openCalls(run: ActiveRun, verdicts: CallVerdict[], now: number): RunEvent[] {
  const proposed = callsOf(run).filter(({ phase }) => phase === 'proposed');
  return withNextTurn(
    run,
    proposed.map((call, i) => openCall(run, call, verdicts[i] as CallVerdict)),
    now,
  );
}

/** Adds the run's next move, if these events finish the last call of the turn. */
function withNextTurn(before: ActiveRun, events: CallEvent[], now: number): RunEvent[] {
  const run = events.reduce((current, event) => advance(current, event, now), before);
  if (run.step.at === 'tools') return events;
  return [...events, run.stopping ? end(run.stopping) : askModel(run)];
}

export function onApprovalClosed(run: ActiveRun, reply: ApprovalClosed, now: number): RunEvent[] {
  const call = callOfApproval(run, reply.id);
  if (!call) return [];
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
    [closed, run.stopping ? refuse(call, WITHDRAWN) : followDecision(run, call, reply)],
    now,
  );
}

function followDecision(
  run: ActiveRun,
  call: Call & { phase: 'approval' },
  { decision }: ApprovalClosed,
): CallEvent {
  switch (decision?.decision) {
    case 'approve':
      return openCall(run, call, { action: 'allow', arguments: call.arguments, isApproved: true });
    case 'modify':
      return openCall(run, call, {
        action: 'allow',
        arguments: decision.arguments,
        isApproved: true,
        modified: true,
      });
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
  const call = callOfCommand(run, id);
  if (!call || number <= call.notices) return [];
  const noticed = { type: 'tool.noticed', ...ofCall(call), number, notice } as const;
  return notice.kind === 'out_of_time' ? [noticed, ...stop(run, timedOut(run))] : [noticed];
}

/** One approval answers the policy and the limit, so the person is told of both. */
function bothCauses(policy?: ApprovalCause, limit?: ApprovalCause): ApprovalCause | undefined {
  if (!policy || !limit) return policy ?? limit;
  return { ...policy, reason: `${policy.reason} ${limit.reason}` };
}

export function onToolFinished(
  run: ActiveRun,
  { id, outcome, activeMs }: ToolFinished,
  now: number,
): RunEvent[] {
  const call = callOfCommand(run, id);
  if (!call) return [];
  const by = outcome.kind === 'needs_approval' && bothCauses(call.thenAsk, outcome.by);
  if (by && !run.stopping) return [askPerson(run, call, call.arguments, by)];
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
    case 'refused':
      return { error: { code: outcome.code, message: outcome.message } };
    case 'needs_approval':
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
