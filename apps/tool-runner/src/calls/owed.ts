import { commandTo, noticeOf, type Outgoing } from '@belay/bus';
import { ofStaff } from '@belay/rules';
import { placeSpan, type SpanPlace, traceparentOf } from '@belay/telemetry';
import { mayHaveHappened } from './moves.ts';
import type { ClosedCall, OpenCall, ToolCall } from './state.ts';

const ONE_NOTICE_EVERY_MS = 15 * 60_000;

export function spanPlaceOf({ traceparent, id }: ToolCall): SpanPlace {
  return placeSpan(traceparent, id);
}

export function owed(call: ToolCall): Outgoing[] {
  const { id, runId } = call;
  if (call.outcome) {
    const { outcome, activeMs, resolvedBy, child, spent, attempts } = call;
    const result = { outcome, activeMs, resolvedBy, child, spent, attempts };
    const finished = commandTo('runs', call, { type: 'tool.finished', id, runId, ...result });
    const loads = outcome.kind === 'succeeded' && outcome.stored?.size;
    return [
      loads ? { ...finished, loads } : finished,
      ...(call.grant === undefined ? [] : [closeOfHold(call)]),
    ];
  }
  const notices = call.notice
    ? [commandTo('runs', call, { type: 'tool.notice', id, runId, ...call.notice })]
    : [];
  const { grant } = call;
  const keeps =
    grant !== undefined && call.phase.at === 'unknown'
      ? [commandTo('ledger', call, { type: 'limit.keep', id, runId, grant })]
      : [];
  return [
    ...questionOf(call),
    ...toChild(call),
    ...toKnowledge(call),
    ...notices,
    ...keeps,
    ...unclaimedNoticeOf(call),
  ];
}

function toKnowledge(call: OpenCall): Outgoing[] {
  const { id, runId, tenant, phase, job } = call;
  if (phase.at !== 'referred' || !job.knowledge) return [];
  const sender = { tenant, traceparent: traceparentOf(spanPlaceOf(call)) };
  return [
    commandTo('knowledge', sender, {
      type: 'knowledge.call',
      id,
      runId,
      job: { ...job, context: {}, knowledge: job.knowledge },
    }),
  ];
}

function toChild(call: OpenCall): Outgoing[] {
  const { id, tenant, phase, job } = call;
  if (phase.at !== 'delegated' || !job.child) return [];
  const type = call.isWithdrawn ? 'child.cancel' : 'child.start';
  const command = { type, id, runId: phase.runId, job: { ...job, child: job.child } } as const;
  const sender = { tenant, traceparent: traceparentOf(spanPlaceOf(call)) };
  return [{ ...commandTo('runs', sender, command), id: `${type}/${phase.runId}` }];
}

/** The calls of one tool and one stretch of time share an id, so a dead worker makes one notice of them. */
function unclaimedNoticeOf({
  tenant,
  runId,
  phase,
  job: { tool, agent, callId },
}: OpenCall): Outgoing[] {
  if (phase.at !== 'queued' || !phase.isReported) return [];
  const data = { tool, agent, runId, callId, queuedAt: new Date(phase.since).toISOString() };
  const source = `${tool} ${Math.floor(phase.since / ONE_NOTICE_EVERY_MS)}`;
  return [noticeOf(tenant, source, { type: 'tool.unclaimed', at: phase.since, data })];
}

/** What a call gave away, or may have, stays counted. */
export function closeOfHold(call: ClosedCall): Outgoing {
  const { id, runId, grant = null, outcome } = call;
  const isKept = mayHaveHappened(outcome);
  return commandTo('ledger', call, { type: 'limit.close', id, runId, grant, isKept });
}

function questionOf(call: OpenCall): Outgoing[] {
  const { phase, job } = call;
  if (phase.at !== 'unknown' && phase.at !== 'resolving') return [];
  const ref = {
    id: phase.approvalId,
    runId: call.runId,
    kind: 'outcome_unknown',
    callId: call.id,
  } as const;
  if (phase.at === 'resolving')
    return [commandTo('approvals', call, { type: 'approval.withdraw', ...ref })];
  const subject = {
    callId: job.callId,
    agent: job.agent,
    via: job.via,
    tool: job.tool,
    arguments: job.arguments,
    reason: phase.reason,
    requirements: ofStaff(job.approved),
    starters: job.starters ?? [],
  };
  return [commandTo('approvals', call, { type: 'approval.request', ...ref, subject })];
}
