// How a batch counts what its runs have done, and chooses the next inputs.
import { addTallies, EMPTY_TALLY, tallySince } from '@belay/messages';
import { type BatchRow, bucketOf, type Item, roomOf, runIdOf } from './state.ts';

/** What a run says of its item. */
export type Sighting = Omit<Item, 'index' | 'version' | 'round' | 'isToRetry'>;

/** What the driver has found, after it had saved the items of the step before. */
export interface Step {
  revision: number;
  looks: { item: Item; seen: Sighting }[];
  /** How far the check of open runs has come. Undefined if there is none, or it is through. */
  checkedTo?: number;
  /** The next failed items, in order. */
  failures: Item[];
  /** The most that it may start. */
  share: number;
}

const isUnchanged = (item: Item, seen: Sighting): boolean =>
  !item.isToRetry && item.runId === seen.runId && item.status === seen.status;

/** Changes `batch`, which is the step's own copy. */
function replace(batch: BatchRow, before: Item | undefined, index: number, next: Sighting): void {
  const item = { ...next, index, version: (before?.version ?? 0) + 1, round: batch.round };
  if (before) batch.counts[bucketOf(batch, before)]--;
  batch.counts[item.status]++;
  batch.spent = addTallies(batch.spent, tallySince(before?.spent ?? EMPTY_TALLY, item.spent));
  batch.unsaved.push(item);
}

export function afterStep(before: BatchRow, { looks, checkedTo, failures, share }: Step): BatchRow {
  const batch: BatchRow = { ...before, counts: { ...before.counts }, unsaved: [], checkedTo };
  for (const { item, seen } of looks)
    if (!isUnchanged(item, seen)) replace(batch, item, item.index, seen);

  const changed = new Set(batch.unsaved.map(({ index }) => index));
  batch.isHeldBack = share === 0 && roomOf(batch) > 0;
  let room = Math.min(roomOf(batch), share);
  for (const item of failures) {
    if (room === 0 || !batch.retry) break;
    batch.retry = { ...batch.retry, after: item.index };
    if (changed.has(item.index) || bucketOf(batch, item) !== 'again') continue;
    const { runId, spent, spentBefore } = item;
    const next = { runId, spent, spentBefore, status: 'running', isToRetry: true } as const;
    replace(batch, item, item.index, next);
    room--;
  }
  for (; room > 0 && batch.next < batch.total; room--, batch.next++) {
    const runId = runIdOf(batch, batch.next);
    replace(batch, undefined, batch.next, { runId, status: 'running', spent: EMPTY_TALLY });
  }
  return batch;
}
