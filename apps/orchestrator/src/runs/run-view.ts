import { type Run, toUsage, type Wait } from '@belay/messages';
import type { ActiveRun, Call, RunState } from './machine/state.ts';

/** A run as the API and `belay.results` show it. */
export function viewOf(run: RunState): Run {
  const { head, ending } = run;
  const waitingFor = run.ending ? [] : waitsOf(run);
  const needsPerson = waitingFor.some(({ approvalId }) => approvalId !== undefined);
  return {
    id: run.id,
    agent: head.agent,
    agentVersion: head.agentVersion,
    status: ending?.status ?? (needsPerson ? 'waiting' : 'running'),
    waitingFor,
    output: ending?.status === 'completed' ? ending.output : null,
    truncated: ending?.status === 'completed' ? ending.truncated : undefined,
    ...(ending && run.remains),
    error: ending?.status === 'failed' ? ending.error : null,
    usage: toUsage(run.spent),
    traceId: head.span.traceId,
    resumedFrom: head.resumedFrom,
    user: head.user ?? null,
    labels: head.labels,
    createdAt: new Date(run.createdAt).toISOString(),
    endedAt: run.ending ? new Date(run.endedAt).toISOString() : null,
  };
}

function waitsOf({ step }: ActiveRun): Wait[] {
  if (step.at === 'tools') return step.calls.flatMap(waitOfCall);
  return step.at === 'between' ? [] : [{ kind: step.at }];
}

function waitOfCall(call: Call): Wait[] {
  if (call.phase !== 'approval' && call.phase !== 'tool') return [];
  const { tool, approvalId } = call;
  if (call.phase === 'approval') return [{ kind: 'approval', tool, approvalId }];
  return [{ kind: approvalId ? 'outcome_unknown' : 'tool', tool, approvalId }];
}
