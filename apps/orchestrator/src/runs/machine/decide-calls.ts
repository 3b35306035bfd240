import { deriveId } from '@belay/durable';
import type {
  ApprovalClosed,
  Requirement,
  ToolFinished,
  ToolNoticed,
  ToolOutcome,
} from '@belay/messages';
import { digestOf } from '@belay/rules';
import { asksOf } from '../limits.ts';
import { present } from '../presenting.ts';
import type { CallError, CallEvent, CallResult, OfCall, Ruling, RunEvent } from './events.ts';
import { callDigestOf, changedArgumentsOf } from './evolve-calls.ts';
import { advance } from './evolve.ts';
import type { CallVerdict } from './inputs.ts';
import { askModel, end, stop, timedOut } from './moves.ts';
import {
  type ActiveRun,
  type Arguments,
  type Call,
  type CallHead,
  callsOf,
  type Order,
} from './state.ts';

const WITHDRAWN: CallError = {
  code: 'withdrawn',
  message: 'The run stopped before this call ran.',
};

const ofCall = ({ id, tool }: CallHead): OfCall => ({ callId: id, tool });

function refuse(call: CallHead, error: CallError, args?: unknown): CallEvent {
  return { type: 'tool.finished', ...ofCall(call), arguments: args, error, activeMs: 0 };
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

function askPerson(run: ActiveRun, call: Call, args: Arguments, by: Requirement[]): CallEvent {
  const approvalId = deriveId('approval', run.id, call.id, call.trail.approvals);
  return { type: 'approval.requested', ...ofCall(call), approvalId, arguments: args, by };
}

/** The next step of a call that the gate, or a person, has let pass. */
function order(run: ActiveRun, call: Call, terms: Omit<Order, 'commandId' | 'asks'>): CallEvent {
  const asks = asksOf(run, call.tool, terms.arguments, terms.approved);
  if (!Array.isArray(asks)) {
    const ruling = { action: 'deny' as const, rules: [asks.rule] };
    return { ...refuse(call, { code: 'denied', message: asks.message }, terms.arguments), ruling };
  }
  if (terms.thenAsk && asks.length === 0)
    return askPerson(run, call, terms.arguments, terms.thenAsk);

  // A command's row is used once, so a call that may have had one before takes a new id.
  const { approvals } = call.trail;
  const isFirstCommand = approvals === 0 && run.head.resumedFrom === undefined;
  const commandId = isFirstCommand ? call.id : deriveId('call', run.id, call.id, approvals);
  return { type: 'tool.requested', ...ofCall(call), order: { ...terms, commandId, asks } };
}

function openCall(run: ActiveRun, call: Call, verdict: CallVerdict): CallEvent {
  if (verdict.action === 'reopen') return order(run, call, verdict.terms);
  if (verdict.action === 'read')
    return { type: 'tool.finished', ...ofCall(call), ...verdict.page, result: null, activeMs: 0 };
  const { action, rules, arguments: args } = verdict;
  const ruling: Ruling = { action, rules };
  if ('error' in verdict) return { ...refuse(call, verdict.error, args), ruling };

  const hasRejections = Object.keys(run.rejections).length > 0;
  const rejection = hasRejections && run.rejections[callDigestOf(call.tool, args)];
  if (rejection) {
    const message = `Nobody is asked twice. Do not repeat this call. ${rejection}`;
    return {
      ...refuse(call, { code: 'rejected', message }, args),
      ruling: { action: 'deny', rules },
    };
  }
  return {
    ruling,
    ...order(run, call, { arguments: verdict.arguments, approved: [], thenAsk: verdict.by }),
  };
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

/** What the model is told is decided here, and stored, so that a replay never screens or masks anew. */
function presented(run: ActiveRun, event: CallEvent): CallEvent {
  if (event.type !== 'tool.finished' || event.told !== undefined) return event;
  const call = callsOf(run).find(({ id }) => id === event.callId) as Call;
  const shown = present(run, event, { ref: call.ref, changedTo: changedArgumentsOf(call) });
  return {
    ...event,
    ...shown,
    source: shown.isExcerpt && { runId: run.id, seq: run.eventCount + 1 },
  };
}

/** Adds the run's next move, if these events finish the last call of the turn. */
function withNextTurn(before: ActiveRun, given: CallEvent[], now: number): RunEvent[] {
  let run = before;
  const events = given.map((plain) => {
    const event = presented(run, plain);
    run = advance(run, event, now);
    return event;
  });
  if (run.step.at === 'tools') return events;
  return [...events, run.stopping ? end(run.stopping) : askModel(run)];
}

export function onApprovalClosed(run: ActiveRun, reply: ApprovalClosed, now: number): RunEvent[] {
  const call = callOfApproval(run, reply.id);
  if (!call) return [];
  const { type, id: approvalId, status, decision, approvers, requirements } = reply;
  const closed = { type, ...ofCall(call), approvalId, status, decision, approvers, requirements };
  return withNextTurn(
    run,
    [closed, run.stopping ? refuse(call, WITHDRAWN) : followDecision(run, call, reply)],
    now,
  );
}

function followDecision(
  run: ActiveRun,
  call: Call & { phase: 'approval' },
  { decision, digest, requirements: approved }: ApprovalClosed,
): CallEvent {
  if (decision?.decision === 'reject')
    return refuse(call, {
      code: 'rejected',
      message: `A person rejected this call: ${decision.reason}`,
    });
  if (!decision)
    return refuse(call, {
      code: 'approval_expired',
      message: 'Nobody approved this call in time.',
    });

  const args = decision.decision === 'modify' ? decision.arguments : call.arguments;
  if (digestOf(args) === digest) return order(run, call, { arguments: args, approved });
  return refuse(call, { code: 'denied', message: 'The approval is of other arguments.' });
}

export function onToolNotice(run: ActiveRun, { id, number, notice }: ToolNoticed): RunEvent[] {
  const call = callOfCommand(run, id);
  if (!call || number <= call.notices) return [];
  const noticed = { type: 'tool.noticed', ...ofCall(call), number, notice } as const;
  return notice.kind === 'out_of_time' ? [noticed, ...stop(run, timedOut(run))] : [noticed];
}

export function onToolFinished(
  run: ActiveRun,
  { id, outcome, activeMs, resolvedBy }: ToolFinished,
  now: number,
): RunEvent[] {
  const call = callOfCommand(run, id);
  if (!call) return [];
  if (outcome.kind === 'needs_approval' && !run.stopping) {
    // A second approval may change the arguments, so it must meet the first one's requirements too.
    const asking = askPerson(run, call, call.arguments, [
      ...(call.thenAsk ?? call.approved),
      ...outcome.by,
    ]);
    const rules = outcome.by.map(({ rule }) => rule);
    return [
      rules.length > 0 ? { ...asking, ruling: { action: 'require_approval', rules } } : asking,
    ];
  }
  const ruling: Ruling | undefined =
    outcome.kind === 'refused' ? { action: 'deny', rules: [outcome.rule] } : undefined;
  const finished = {
    type: 'tool.finished',
    ...ofCall(call),
    ruling,
    approvers: resolvedBy,
    state: outcome.kind === 'succeeded' && run.state ? outcome.state : undefined,
    activeMs,
  } as const;
  return withNextTurn(run, [{ ...finished, ...resultOf(outcome) }], now);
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
