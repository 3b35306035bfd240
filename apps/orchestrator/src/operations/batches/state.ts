import type { Actor, BatchRequest, Cap, Run, Tally } from '@belay/messages';
import type { Requester } from '../../agents/agents.ts';

export type Starter = Omit<Requester, 'tenant'>;

/** What each of its runs is started with. */
export type RunFields = Omit<BatchRequest, 'inputs' | 'id' | 'total' | 'budget' | 'concurrency'>;

/** What has become of an input that has been started. It holds no content. */
export interface Item {
  index: number;
  /** The version of its row. */
  version: number;
  /** Of its latest try. */
  runId: string;
  status: Run['status'];
  /** The batch's, when this was written. A failure of an earlier round is to be tried again. */
  round: number;
  /** By all its tries, and by those before the latest. */
  spent: Tally;
  spentBefore?: Tally;
  /** The run `runId` has failed, and the next try is to be started. */
  isToRetry?: true;
  notRetried?: string;
}

/** `again` are the failures that wait for their retry. */
export type Counts = Record<Item['status'] | 'again', number>;

/** Its size is bounded whatever the number of inputs: they and their items lie in rows of their own. */
export interface BatchRow {
  id: string;
  /** Counts its changes. A step is taken only on the revision that it was worked out from. */
  revision: number;
  /** Of what a repeat of its request may not change. */
  digest: string;
  fields: RunFields;
  by: Starter;
  /** The ids of its runs begin with this. Nobody can guess it, and take one first. */
  runPrefix: string;
  /** How often the store had been restored when it was made. */
  restores?: number;
  total: number;
  received: number;
  /** The digest of the inputs that are being stored after those. */
  claim?: string;
  /** An input is large or has files, so its steps must not hold up the topic. */
  isHeavy?: boolean;
  budget?: Cap;
  firstBudget?: Cap;
  concurrency: number;
  /** The first input that has no item. */
  next: number;
  counts: Counts;
  spent: Tally;
  /** The items that the last step changed. The next writes them to their rows, and starts their runs. */
  unsaved: Item[];
  /** How many retries have been asked for. */
  round: number;
  /** The latest of them. No failure up to `after` still waits for it. */
  retry?: { by: Starter; after: number };
  /** It is going through its open runs, and has looked at those up to this index. */
  checkedTo?: number;
  /** Its tenant has too many runs running. */
  isHeldBack?: boolean;
  cancelledBy?: Actor;
  /** The inputs before `next` are gone. Retention leaves the runs to their own time. */
  erasure?: { by: Actor; withRuns: boolean; next: number };
  createdAt: number;
  movedAt: number;
  endedAt?: number;
}

export const runIdOf = ({ runPrefix }: BatchRow, index: number): string =>
  runPrefix + index.toString(16).padStart(5, '0');

export const bucketOf = ({ round }: BatchRow, item: Item): keyof Counts =>
  item.status === 'failed' && item.round < round ? 'again' : item.status;

/** The inputs that wait for a place, or did when it was cancelled. */
export const queuedOf = ({ total, next, counts }: BatchRow): number => total - next + counts.again;

export function openOf(batch: BatchRow): number {
  const { counts, cancelledBy } = batch;
  return counts.running + counts.waiting + (cancelledBy ? 0 : queuedOf(batch));
}

/** How many runs it may start now. */
export function roomOf(batch: BatchRow): number {
  const { cancelledBy, received, total, concurrency, counts } = batch;
  if (cancelledBy || received < total) return 0;
  return Math.max(0, Math.min(concurrency - counts.running, queuedOf(batch)));
}

/** Whether it can go on with no news from a run. */
export function hasWork(batch: BatchRow): boolean {
  const { unsaved, checkedTo, isHeldBack } = batch;
  return unsaved.length > 0 || checkedTo !== undefined || (roomOf(batch) > 0 && !isHeldBack);
}

/** Whether its runs have ended, and some of its rows are still to be erased. */
export function isErasing(batch: BatchRow): boolean {
  const { erasure, total } = batch;
  return erasure !== undefined && erasure.next < total && openOf(batch) === 0 && !hasWork(batch);
}
