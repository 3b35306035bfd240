import { type Run, type RunSummary, type ToolNotice, toUsage, type Wait } from '@belay/messages';
import type { ActiveRun, Call, RunState } from './machine/state.ts';

export function statusOf(run: RunState): Run['status'] {
  if (run.ending) return run.ending.status;
  return waitsOf(run).some(({ kind, approvalId }) => approvalId || kind === 'pause')
    ? 'waiting'
    : 'running';
}

export function summaryOf(run: RunState): RunSummary {
  const { head, ending } = run;
  return {
    id: run.id,
    agent: head.agent,
    agentVersion: head.agentVersion,
    status: statusOf(run),
    error: ending?.status === 'failed' ? ending.error : null,
    usage: toUsage(run.spent),
    traceId: head.span.traceId,
    resumedFrom: head.resumedFrom,
    threadId: head.thread?.id,
    user: head.user ?? null,
    labels: head.labels,
    createdAt: new Date(run.createdAt).toISOString(),
    endedAt: run.ending ? new Date(run.endedAt).toISOString() : null,
  };
}

/** A run as the API and `belay.results` show it. */
export function viewOf(run: RunState): Run {
  const { id, agent, agentVersion, status, ...details } = summaryOf(run);
  const completed = run.ending?.status === 'completed' ? run.ending : undefined;
  return {
    ...{ id, agent, agentVersion, status },
    waitingFor: run.ending ? [] : waitsOf(run),
    output: completed ? completed.output : null,
    truncated: completed?.truncated,
    ...(run.ending && run.remains),
    ...details,
    state: run.state,
  };
}

function waitsOf({ step }: ActiveRun): Wait[] {
  if (step.at === 'tools') return step.calls.flatMap(waitOfCall);
  if (step.at === 'custom' || step.at === 'block') return [waitOfWorker(step)];
  return step.at === 'between' ? [] : [{ kind: step.at }];
}

function waitOfCall(call: Call): Wait[] {
  const { tool } = call;
  if (call.phase === 'approval') return [{ kind: 'approval', tool, approvalId: call.approvalId }];
  return call.phase === 'tool' ? [waitOfWorker(call)] : [];
}

function waitOfWorker({ tool, notice }: { tool: string; notice?: ToolNotice }): Wait {
  if (notice?.kind === 'outcome_unknown') return { ...notice, tool };
  return { kind: notice?.kind === 'paused' ? 'pause' : 'tool', tool };
}
