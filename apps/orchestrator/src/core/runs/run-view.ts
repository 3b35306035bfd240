import { type Run, type RunSummary, type ToolNotice, toUsage, type Wait } from '@belay/messages';
import { givesUpAt } from '../machine/client/client-calls.ts';
import {
  type ActiveRun,
  type Awaited,
  type Call,
  outputOf,
  type RunState,
} from '../machine/state.ts';
import type { Asking } from '../machine/tools/verdicts.ts';
import { questionIdOf } from '../machine/waits/decide-waits.ts';

const OF_THE_OUTSIDE: Wait['kind'][] = [
  'approval',
  'outcome_unknown',
  'pause',
  'question',
  'confirmation',
  'event',
  'sleep',
  'client',
  'later',
  'old_code',
];

/** What only a person, an event or time can bring, for the run and for all below it. */
export function outsideWaitsOf(run: RunState): Wait[] {
  return run.ending ? [] : waitsOf(run).filter(({ kind }) => OF_THE_OUTSIDE.includes(kind));
}

export function statusOf(run: RunState): Run['status'] {
  if (run.ending) return run.ending.status;
  return outsideWaitsOf(run).length > 0 ? 'waiting' : 'running';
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
    forkedFrom: head.fork?.runId,
    isTrial: head.trial && true,
    parentRunId: head.parent?.bonds.at(-1)?.runId,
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
    id,
    agent,
    agentVersion,
    status,
    waitingFor: run.ending ? [] : waitsOf(run),
    output: completed ? outputOf(completed) : null,
    truncated: completed?.truncated,
    ...(run.ending && run.remains),
    sources: run.sources,
    ...details,
    state: run.state,
    draft: run.ending ? undefined : run.head.held?.draft,
  };
}

export function waitsOf(run: ActiveRun): Wait[] {
  const { step, client, body, definition } = run;
  // Calls that a client has are waited for as a worker's are.
  if (givesUpAt(run) < Infinity && (client?.request || step.at !== 'tools'))
    return [{ kind: 'client', until: new Date(givesUpAt(run)).toISOString() }];
  const ofBody = body?.commandId
    ? [waitOfWorker({ tool: definition.body?.tool ?? '', notice: body.notice })]
    : [];
  if (step.at === 'tools')
    return [...ofBody, ...step.calls.flatMap((call) => waitsOfCall(run, call))];
  if (step.at === 'custom' || step.at === 'block') return [waitOfWorker(step)];
  return step.at === 'between' ? ofBody : [{ kind: step.at === 'opinion' ? 'contract' : step.at }];
}

export function waitOf({ kind, question, schema, name, until }: Awaited): Wait {
  return {
    kind,
    question,
    schema,
    name,
    until: until === undefined ? undefined : new Date(until).toISOString(),
  };
}

export function confirmationOf(
  { tool, approvalId, arguments: args }: Asking & { tool: string },
  until: number,
): Wait {
  return {
    kind: 'confirmation',
    tool,
    questionId: approvalId,
    arguments: args,
    schema: { type: 'boolean' },
    until: new Date(until).toISOString(),
  };
}

function waitsOfCall(run: ActiveRun, call: Call): Wait[] {
  const { tool } = call;
  switch (call.phase) {
    case 'approval':
      if (call.until === undefined)
        return [{ kind: 'approval', tool, approvalId: call.approvalId }];
      return [confirmationOf(call, call.until)];
    case 'wait': {
      const questionId = call.awaited.kind === 'question' ? questionIdOf(run, call) : undefined;
      return [{ ...waitOf(call.awaited), questionId }];
    }
    case 'code':
      return run.code?.commandId ? [{ kind: 'code' }] : [];
    case 'tool': {
      if (call.notice?.kind !== 'child') return [waitOfWorker(call)];
      const { runId, waits } = call.notice;
      return [
        { kind: 'child', tool, runId },
        ...waits.map((wait) => ({ ...wait, runId: wait.runId ?? runId })),
      ];
    }
    case 'proposed':
      return [{ kind: 'tool', tool }];
    default:
      return [];
  }
}

function waitOfWorker({ tool, notice }: { tool: string; notice?: ToolNotice }): Wait {
  if (notice?.kind === 'outcome_unknown' || notice?.kind === 'later' || notice?.kind === 'old_code')
    return { ...notice, tool };
  return { kind: notice?.kind === 'paused' ? 'pause' : 'tool', tool };
}
