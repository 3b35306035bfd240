import type { Witness } from './invariants/facts.ts';
import { ON_FAILURE } from './invariants/workflows.ts';
import { count, type Tally } from './tally.ts';

/** Counts the hard spots that runs got into, which shows that the faults reach them. */
export function countDetours(tally: Tally): Witness {
  const claimed = new Map<string, string | undefined>();
  const awaiting = new Set<string>();
  return (fact) => {
    if (fact.type === 'ledger' && fact.event.type === 'ticket.queued') count(tally, 'waitForHolds');
    if (fact.type === 'approval' && fact.row.status === 'expired') count(tally, 'expiredApproval');
    if (fact.type === 'tool') {
      const { call } = fact;
      if (!call.outcome && call.job.child && call.phase.at === 'unknown')
        count(tally, 'childInDoubt');
      const before = claimed.get(call.id);
      const lease = !call.outcome && call.phase.at === 'claimed' ? call.lease : undefined;
      if (before && !lease && !call.settled.includes(before)) count(tally, 'lapsedToolLease');
      claimed.set(call.id, lease);
    }
    if (fact.type !== 'run') return;
    const { event } = fact;
    if (event.type === 'tool.deferred') count(tally, 'deferredCall');
    if (event.type === 'tool.finished' && event.repeats) count(tally, 'effectNotRepeated');
    if (event.type === 'tool.finished' && event.error?.code === 'wait_expired')
      count(tally, 'expiredWait');
    if (event.type === 'tool.finished' && event.mark) count(tally, 'answeredQuestion');
    if (event.type === 'wait.began' && event.awaited.kind === 'event') awaiting.add(fact.runId);
    if (event.type === 'event.received')
      count(tally, awaiting.has(fact.runId) ? 'laterEvent' : 'earlyEvent');
    if (event.type === 'compaction.ended') count(tally, event.summary ? 'summary' : 'droppedTurns');
    if (event.type === 'model.failed' && event.attempts.at(-1)?.result === 'overflow')
      count(tally, 'overflow');
    if (event.type === 'code.stopped' && event.calls) count(tally, 'callsOfCode');
    if (
      event.type === 'run.ended' &&
      event.ending.status === 'cancelled' &&
      event.ending.by.via === 'run'
    )
      count(tally, 'childCancelledWithParent');
    if (event.type === 'strategy.moved' && event.calls?.some(({ label }) => label === ON_FAILURE))
      count(tally, 'onFailure');
    if (event.type === 'model.requested' && event.isDrawn) count(tally, 'drawOnLease');
    if (event.type === 'outage.waiting') count(tally, 'waitForModels');
    if (event.type === 'pause.waiting') count(tally, 'waitInPause');
    if (event.type === 'tool.noticed' && event.notice.kind === 'outcome_unknown')
      count(tally, 'unknownOutcome');
    if (event.type === 'model.failed' && event.attempts.at(-1)?.detail?.includes('router stopped'))
      count(tally, 'lapsedModelLease');
  };
}
