import { type Outgoing, spansTo } from '@belay/bus';
import type { Happening } from '@belay/durable';
import { type Span, toUsd } from '@belay/messages';
import { ATTRIBUTE, placeSpan, spanAt, traceparentOf } from '@belay/telemetry';
import type { CallFinished, RunEvent } from './events.ts';
import { contentsOf } from './span-contents.ts';
import { type ActiveRun, type Call, callsOf, type RunState, type Turn } from './state.ts';

// The spans that the run itself sends. Each other service sends those of its own work.

/** What the run asks for lies in its present turn, if it has one. */
export const traceparentIn = (run: RunState): string =>
  traceparentOf((!run.ending && run.turn?.place) || run.head.span);

/** A turn lasts from the first request for a model's answer to the first for the next. */
export function turnAt({ turn, turns, head }: ActiveRun, now: number): Turn {
  const number = turns + 1;
  if (turn?.number === number) return turn;
  const place = placeSpan(traceparentOf(head.span), `${head.span.spanId} turn ${number}`);
  return { number, place, since: now };
}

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

export const spanOfRun = (run: RunState): Outgoing =>
  spansTo({ tenant: run.tenant, runId: run.id }, [ownSpanOf(run)]);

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

/** Those that the ledger refuses never reach the row that would send their span. */
const reachedItsRow = (call: Call, { error }: CallFinished): boolean =>
  call.phase === 'tool' && error?.code !== 'limit_exceeded' && error?.code !== 'already_done';

function outcomeOf({ error, repeats, isStubbed }: CallFinished): string {
  return repeats ? 'repeated' : isStubbed ? 'stubbed' : (error?.code ?? 'succeeded');
}

/** Of a wait, and of a call that no worker had. */
function callSpans(run: ActiveRun, call: Call, now: number, event?: CallFinished): Span[] {
  return event && reachedItsRow(call, event) ? [] : [callSpan(run, call, now, event)];
}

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

export function spansOf(happening: Happening<RunState, RunEvent>): Outgoing[] {
  const { tenant, id: runId, seq, event, before, after, now } = happening;
  const run = (event.type === 'tool.finished' ? before : after) as ActiveRun;
  const call =
    event.type === 'wait.began' || event.type === 'tool.finished'
      ? callsOf(run).find(({ id }) => id === event.callId)
      : undefined;
  const spans = call
    ? callSpans(run, call, now, event.type === 'tool.finished' ? event : undefined)
    : turnSpans(happening).concat(checkSpans(happening));
  const contents = after.head.capturesContent
    ? contentsOf(happening, call && { call, seed: seedOf(run, call) })
    : [];
  if (contents.length === 0) return spans.length > 0 ? [spansTo({ tenant, runId }, spans)] : [];
  const body = { runId, spans, contents };
  return [{ topic: 'traces', key: `${tenant}/${runId}`, id: `content/${seq}`, tenant, body }];
}
