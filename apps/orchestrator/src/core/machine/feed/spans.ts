import type { Happening } from '@belay/durable';
import { type Span, type SpanContent, toUsd } from '@belay/messages';
import { ATTRIBUTE, placeSpan, spanAt, spansOfAttempts } from '@belay/telemetry';
import { isClientsOwn } from '../client/client-calls.ts';
import type { CallFinished, RunEvent } from '../events.ts';
import { traceparentIn } from '../model/turns.ts';
import {
  type ActiveRun,
  type Call,
  callsOf,
  isWithWorker,
  type RunState,
  type Turn,
} from '../state.ts';
import { contentsOf } from './span-contents.ts';

// The spans that follow from a run's journal. Each names the service that did its work.

export function ownSpanOf(run: RunState): Span {
  const { head, ending } = run;
  return spanAt(head.span, 'orchestrator', {
    name: `invoke_agent ${head.agent}`,
    start: run.createdAt,
    end: run.ending ? run.endedAt : null,
    attributes: {
      [ATTRIBUTE.operation]: 'invoke_agent',
      [ATTRIBUTE.agent]: head.agent,
      [ATTRIBUTE.agentVersion]: head.agentVersion?.toString(),
      [ATTRIBUTE.conversation]: head.thread?.id,
      [ATTRIBUTE.run]: run.id,
      [ATTRIBUTE.resumedFrom]: head.resumedFrom,
      [ATTRIBUTE.forkedFrom]: head.fork?.runId,
      [ATTRIBUTE.outcome]: ending?.status,
      [ATTRIBUTE.error]: ending?.status === 'failed' ? ending.error.code : undefined,
      [ATTRIBUTE.runCostUsd]: ending && toUsd(run.spent.nanos),
    },
  });
}

export function turnSpans({ before, after, now }: Happening<RunState, RunEvent>): Span[] {
  const [last, next] = [before, after].map((run) => (run && !run.ending ? run.turn : undefined));
  const spanOf = ({ place, number, since: start }: Turn, end: number | null): Span =>
    spanAt(place, 'orchestrator', {
      name: `turn ${number}`,
      start,
      end,
      attributes: { [ATTRIBUTE.turn]: number },
    });
  if (last === next) return [];
  return [...(last ? [spanOf(last, now)] : []), ...(next ? [spanOf(next, null)] : [])];
}

/** In place of the one that contract-validator would have sent. */
function checkSpans({ event, before, now }: Happening<RunState, RunEvent>): Span[] {
  if (event.type !== 'contract.passed' || !event.isPlain) return [];
  const run = before as ActiveRun & { step: { id: string } };
  const attributes = { [ATTRIBUTE.outcome]: 'passed' };
  const place = placeSpan(traceparentIn(run), run.step.id);
  return [
    spanAt(place, 'orchestrator', { name: 'check_output', start: now, end: now, attributes }),
  ];
}

export const seedOf = (run: ActiveRun, call: Call): string =>
  call.phase === 'tool' ? call.commandId : `${run.id} ${call.id}`;

/** Those that the ledger refuses never reach a worker's queue. */
const reachedItsRow = (call: Call, { error }: CallFinished): boolean =>
  call.phase === 'tool' && error?.code !== 'limit_exceeded' && error?.code !== 'already_done';

function outcomeOf({ error, repeats, isStubbed }: CallFinished): string {
  return repeats ? 'repeated' : isStubbed ? 'stubbed' : (error?.code ?? 'succeeded');
}

const AT_TOOL_RUNNER: Record<string, string> = {
  tool_failed: 'failed',
  outcome_unknown: 'unknown',
  withdrawn: 'withdrawn',
  denied: 'refused',
};

interface Work {
  seed: string;
  tool: string;
  callId: string;
  start: number;
  /** Absent while it is open. */
  outcome?: string;
  attempts?: number;
  child?: string;
}

function workSpan(run: ActiveRun, now: number, work: Work): Span {
  const { seed, tool, callId, start, outcome, attempts, child } = work;
  return spanAt(
    placeSpan(traceparentIn(run), seed),
    isClientsOwn(run) ? 'orchestrator' : 'tool-runner',
    {
      name: `execute_tool ${tool}`,
      start,
      end: outcome ? Math.max(start, now) : null,
      attributes: {
        [ATTRIBUTE.operation]: 'execute_tool',
        [ATTRIBUTE.tool]: tool,
        [ATTRIBUTE.toolCall]: callId,
        ...(child && { [ATTRIBUTE.child]: child }),
        [ATTRIBUTE.attempts]: attempts,
        [ATTRIBUTE.outcome]: outcome,
        [ATTRIBUTE.error]: outcome === 'failed' || outcome === 'unknown' ? outcome : undefined,
      },
    },
  );
}

function callSpans(
  run: ActiveRun,
  call: Call,
  { event, now }: Happening<RunState, RunEvent>,
): Span[] {
  const start = (call.phase === 'tool' && call.since) || now;
  const work = { seed: seedOf(run, call), tool: call.tool, callId: call.id, start };
  // The open span is what leads a reader of the trace to the child.
  if (event.type === 'tool.noticed')
    return event.notice.kind === 'child'
      ? [workSpan(run, now, { ...work, child: event.notice.runId })]
      : [];
  if (event.type !== 'tool.finished') return [callSpan(run, call, now)];
  if (!reachedItsRow(call, event)) return [callSpan(run, call, now, event)];
  const { handOuts: attempts = 1, error, child } = event;
  const outcome = AT_TOOL_RUNNER[error?.code ?? ''] ?? 'succeeded';
  return [workSpan(run, now, { ...work, outcome, attempts, child: child?.runId })];
}

/** Of a custom step or a computed context block. */
function stepSpans({ event, before, after, now }: Happening<RunState, RunEvent>): Span[] {
  if (!before || before.ending || !isWithWorker(before.step)) return [];
  if (!after.ending && isWithWorker(after.step)) return [];
  const { id, tool, since: start } = before.step;
  const isDone =
    event.type === 'context.returned' || ('action' in event && event.action !== 'none');
  const outcome = isDone ? 'succeeded' : before.stopping ? 'withdrawn' : 'failed';
  return [workSpan(before, now, { seed: id, tool, callId: id, start, outcome })];
}

function modelSpans({ event, before }: Happening<RunState, RunEvent>): Span[] {
  if (!('charge' in event) || !before || before.ending || before.step.at !== 'model') return [];
  const traceparent = traceparentIn(before);
  const attempts = spansOfAttempts(
    before.client?.request?.embeds ? 'embeddings' : 'chat',
    traceparent,
    event,
  );
  if (event.hold?.grantedAt === undefined) return attempts;
  const { since: start } = before.step;
  const hold = spanAt(placeSpan(traceparent, `hold ${event.id}`), 'budget-ledger', {
    name: 'hold',
    start,
    end: Math.max(start, event.hold.grantedAt),
    attributes: {
      [ATTRIBUTE.outcome]: 'granted',
      [ATTRIBUTE.heldUsd]: toUsd(event.hold.nanos ?? 0n),
    },
  });
  return [hold, ...attempts];
}

/** Of a wait, and of a call that no worker had. */
export function callSpan(run: ActiveRun, call: Call, now: number, event?: CallFinished): Span {
  const isWait = call.phase === 'wait';
  return spanAt(placeSpan(traceparentIn(run), seedOf(run, call)), 'orchestrator', {
    name: isWait ? `wait ${call.awaited.kind}` : `execute_tool ${call.tool}`,
    start: isWait ? call.awaited.since : now,
    end: event ? now : null,
    attributes: {
      [ATTRIBUTE.operation]: isWait ? undefined : 'execute_tool',
      [ATTRIBUTE.tool]: call.tool,
      [ATTRIBUTE.toolCall]: call.id,
      [ATTRIBUTE.outcome]: event && outcomeOf(event),
      [ATTRIBUTE.error]: isWait ? undefined : event?.error?.code,
    },
  });
}

const OF_A_CALL = new Set<RunEvent['type']>(['wait.began', 'tool.noticed', 'tool.finished']);

export function spansOf(happening: Happening<RunState, RunEvent>): {
  spans: Span[];
  contents: SpanContent[];
} {
  const { event, before, after } = happening;
  const run = (event.type === 'tool.finished' ? before : after) as ActiveRun;
  const call =
    OF_A_CALL.has(event.type) && 'callId' in event
      ? callsOf(run).find(({ id }) => id === event.callId)
      : undefined;
  const spans = call
    ? callSpans(run, call, happening)
    : [modelSpans, stepSpans, turnSpans, checkSpans].flatMap((of) => of(happening));
  if (!before || after.ending) spans.push(ownSpanOf(after));
  const contents = after.head.capturesContent
    ? contentsOf(happening, call && { call, seed: seedOf(run, call) })
    : [];
  return { spans, contents };
}
