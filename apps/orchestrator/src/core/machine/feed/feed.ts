import { noticeOf, type Outgoing } from '@belay/bus';
import type { Happening } from '@belay/durable';
import { type AuditRecord, canonicalJson, type Span, type SpanReport } from '@belay/messages';
import { timedDigest } from '@belay/store';
import { ATTRIBUTE } from '@belay/telemetry';
import { outsideWaitsOf, statusOf, summaryOf } from '../../runs/run-view.ts';
import type { RunEvent } from '../events.ts';
import { isErased, type RunState } from '../state.ts';
import { reportOf, viaOf } from '../tools/team.ts';
import { auditEntriesOf } from './audit-entries.ts';
import { newsForBatch } from './batch-news.ts';
import { spansOf } from './spans.ts';

const LAST_REVISION = 2 ** 31;

/** What an event adds to the audit trail, the trace and the list of runs, and what a parent hears of it. */
export function project(happening: Happening<RunState, RunEvent>): Outgoing[] {
  const { tenant, id: runId, seq, before, after } = happening;
  if (isErased(after)) return [];
  const status = statusOf(after);
  const mayWait = status === 'running';
  const messages = [
    ...noticeOfQuestion(happening),
    ...newsForParent(happening),
    ...newsForBatch(happening),
  ];
  const body = { runId, ...spansOf(happening), records: recordsOf(happening) };
  if (body.spans.length + body.contents.length + body.records.length > 0) {
    const key = `${tenant}/${runId}`;
    messages.push({ topic: 'traces', key, id: `feed/${seq}`, tenant, body, mayWait });
  }
  if (!before || statusOf(before) !== status)
    messages.push({ ...listingOf(after), mayWait: mayWait && !before });
  return messages;
}

/** One message for trace-collector, and the latest for the list. */
export function merge(messages: Outgoing[]): Outgoing[] {
  const feed = messages.filter((message) => message.topic === 'traces');
  const listing = messages.findLast(({ topic }) => topic === 'listings');
  const others = messages.filter(({ topic }) => topic !== 'traces' && topic !== 'listings');
  if (listing) others.push(listing);
  const last = feed.at(-1);
  if (!last) return others;
  const reports = feed.map(({ body }) => body as Required<SpanReport>);
  const body = {
    runId: last.body.runId,
    spans: withoutSuperseded(reports.flatMap(({ spans }) => spans)),
    contents: reports.flatMap(({ contents }) => contents),
    records: reports.flatMap(({ records }) => records),
  };
  return [...others, { ...last, body }];
}

/** An open span that names a child stays, since a retry's span names another. */
function withoutSuperseded(spans: Span[]): Span[] {
  const ended = new Set(spans.flatMap(({ spanId, end }) => (end === null ? [] : spanId)));
  return spans.filter(
    ({ spanId, end, attributes }) =>
      end !== null || !ended.has(spanId) || ATTRIBUTE.child in attributes,
  );
}

/** An event's time is the same at every repeat, and so can be part of the id. */
export function recordsOf(happening: Happening<RunState, RunEvent>): AuditRecord[] {
  const { tenant, id: runId, seq, now } = happening;
  return auditEntriesOf(happening).map(({ type, actor, data }) => {
    const id = timedDigest(now, `${tenant} ${type} ${runId} ${seq}`);
    return { id, type, actor, data, at: new Date(now).toISOString(), runId };
  });
}

function newsForParent({ before, after }: Happening<RunState, RunEvent>): Outgoing[] {
  if (!after.head.parent || after.ending || !before) return [];
  const waits = outsideWaitsOf(after);
  return canonicalJson(waits) === canonicalJson(outsideWaitsOf(before))
    ? []
    : reportOf(after, waits);
}

function noticeOfQuestion({ event, after, now }: Happening<RunState, RunEvent>): Outgoing[] {
  if (event.type !== 'wait.began' || event.awaited.kind !== 'question') return [];
  const { tenant, id: runId, head } = after;
  const { callId, questionId } = event;
  const { until, question, schema } = event.awaited;
  const data = {
    runId,
    agent: head.agent,
    via: viaOf(head),
    user: head.user,
    questionId,
    question,
    schema,
    expiresAt: until && new Date(until).toISOString(),
  };
  return [noticeOf(tenant, `${runId} ${callId}`, { type: 'question.pending', at: now, data })];
}

export function listingOf(run: RunState): Outgoing {
  const { tenant, id } = run;
  const revision = run.ending ? LAST_REVISION : run.eventCount;
  const text = run.searchable && Object.values(run.searchable).join(' ');
  const body = { revision, run: summaryOf(run), preview: run.preview, text };
  return { topic: 'listings', key: `${tenant}/${id}`, id: `listing/${revision}`, tenant, body };
}
