import { auditOfEvent, noticeOf, type Outgoing } from '@belay/bus';
import type { Happening } from '@belay/durable';
import { canonicalJson } from '@belay/messages';
import { outsideWaitsOf, statusOf, summaryOf } from '../run-view.ts';
import { auditEntriesOf } from './audit-entries.ts';
import type { RunEvent } from './events.ts';
import { spansOf } from './spans.ts';
import { isErased, type RunState } from './state.ts';
import { reportOf, viaOf } from './team.ts';

const LAST_REVISION = 2 ** 31;

/** What an event adds to the audit trail, the trace and the list of runs, and what a parent hears of it. */
export function tell(happening: Happening<RunState, RunEvent>): Outgoing[] {
  const { tenant, id: runId, seq, now, before, after } = happening;
  if (isErased(after)) return [];
  const told = auditEntriesOf(happening).map(({ type, actor, data }) =>
    auditOfEvent(tenant, `${runId} ${seq}`, { type, actor, data, at: now, runId }),
  );
  const isListed = !before || statusOf(before) !== statusOf(after);
  return [
    ...told,
    ...spansOf(happening),
    ...noticeOfQuestion(happening),
    ...newsForParent(happening),
    ...(isListed ? [listingOf(after)] : []),
  ];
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
  const body = { revision, run: summaryOf(run), preview: run.preview };
  return { topic: 'listings', key: `${tenant}/${id}`, id: `listing/${revision}`, tenant, body };
}
