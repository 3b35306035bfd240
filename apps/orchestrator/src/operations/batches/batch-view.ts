import { type Batch, type BatchResult, EMPTY_TALLY, toUsage } from '@belay/messages';
import { isErased, type RunState } from '../../core/machine/state.ts';
import { viewOf as viewOfRun } from '../../core/runs/run-view.ts';
import { type BatchRow, bucketOf, type Item, openOf, queuedOf } from './state.ts';

function statusOf(batch: BatchRow): Batch['status'] {
  const open = openOf(batch);
  if (batch.cancelledBy) return open > 0 ? 'running' : 'cancelled';
  if (batch.received < batch.total) return 'receiving';
  if (open === 0) return 'ended';
  return open === batch.counts.waiting ? 'waiting' : 'running';
}

export function viewOf(batch: BatchRow): Batch {
  const { id, fields, total, received, counts, budget, concurrency, endedAt } = batch;
  const cancelled = counts.cancelled + (batch.cancelledBy ? queuedOf(batch) : 0);
  return {
    id,
    agent: fields.agent,
    status: statusOf(batch),
    total,
    received,
    counts: {
      open: openOf(batch),
      completed: counts.completed,
      failed: counts.failed,
      cancelled: cancelled || undefined,
      waiting: counts.waiting || undefined,
    },
    usage: toUsage(batch.spent),
    budget,
    concurrency,
    user: fields.user ?? null,
    labels: fields.labels ?? {},
    createdBy: batch.by.actor,
    createdAt: new Date(batch.createdAt).toISOString(),
    endedAt: endedAt === undefined ? null : new Date(endedAt).toISOString(),
  };
}

/** Its status is the one that the batch has counted, so that results and counts agree. */
export function resultOf(batch: BatchRow, index: number, item?: Item, run?: RunState): BatchResult {
  const bucket = item ? bucketOf(batch, item) : 'again';
  const queued = batch.cancelledBy ? 'cancelled' : 'queued';
  const result: BatchResult = {
    index,
    status: bucket === 'again' ? queued : bucket,
    runId: run?.id ?? null,
    output: null,
    error: null,
    waitingFor: [],
    usage: toUsage(item?.spent ?? EMPTY_TALLY),
  };
  if (isErased(run)) return { ...result, status: 'erased' };
  if (!run || bucket === 'again') return result;
  const { output, truncated, error, unknownCalls, waitingFor } = viewOfRun(run);
  if (bucket === 'running' || bucket === 'waiting') return { ...result, waitingFor };
  return { ...result, output, truncated, error, unknownCalls, notRetried: item?.notRetried };
}
