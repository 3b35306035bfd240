import type { Republishing } from '@belay/messages';
import type { Key } from '@belay/store';

/** For your own reader of results, whose progress Belay does not know. */
const LOOK_BACK_MS = 3_600_000;
/** After this, another replica goes on. Both may then send a page, which is harmless. */
const LEASE_MS = 15_000;

/** How many messages each watched topic had taken before a time. Only a loss makes that fewer. */
export interface Mark {
  at: number;
  counts: number[];
}

export interface Job extends Pick<Republishing, 'cause' | 'runs' | 'unreadable'> {
  id: string;
  since: number;
  startedAt: number;
  finishedAt?: number;
  /** The last journal that it has looked at. */
  after?: Key;
  leaseUntil: number;
}

/** One row for the whole installation. Each rule gives the same object if nothing changes. */
export interface State {
  mark?: Mark;
  /** trace-collector has read all that was sent before it. */
  readUpTo?: number;
  job?: Job;
}

/** What Kafka says today of the stored mark's time, and of the present. */
export interface Look {
  counts: number[];
  isRead: boolean;
  fresh: Mark;
}

type Order = Pick<Job, 'id' | 'cause' | 'since' | 'startedAt'>;

export const openJobOf = ({ job }: State): Job | undefined =>
  job?.finishedAt === undefined ? job : undefined;

/** An open job starts over, since what it has sent may be lost too. */
export function ordered(state: State, order: Order): State {
  const since = Math.min(order.since, openJobOf(state)?.since ?? Infinity);
  return { ...state, job: { ...order, since, runs: 0, unreadable: 0, leaseUntil: 0 } };
}

export function looked(state: State, { counts, isRead, fresh }: Look, jobId: string): State {
  const { mark, job, readUpTo = fresh.at } = state;
  if (!mark) return { ...state, mark: fresh, readUpTo };
  if (mark.counts.some((count, i) => (counts[i] ?? count) < count)) {
    const since = readUpTo - LOOK_BACK_MS;
    const order = { id: jobId, cause: 'loss', since, startedAt: fresh.at } as const;
    return ordered({ ...state, mark: fresh }, order);
  }
  // What a job has sent must be read too, or a second loss would not reach back to it.
  const isCaughtUp = isRead && (!job || (job.finishedAt ?? Infinity) <= mark.at);
  const next = {
    mark: fresh.counts.join() === mark.counts.join() ? mark : fresh,
    readUpTo: isCaughtUp ? mark.at : readUpTo,
  };
  return next.mark === mark && next.readUpTo === readUpTo ? state : { ...state, ...next };
}

export function claimed(state: State, now: number): State {
  const job = openJobOf(state);
  return job && job.leaseUntil <= now
    ? { ...state, job: { ...job, leaseUntil: now + LEASE_MS } }
    : state;
}

/** `after` is absent once no journal is left. */
export type Progress = Pick<Job, 'after' | 'runs' | 'unreadable'>;

/** Of two replicas that have sent the same page, the first to say so goes on. */
export function advanced(state: State, from: Job, page: Progress, now: number): State {
  const job = openJobOf(state);
  if (job?.id !== from.id || JSON.stringify(job.after) !== JSON.stringify(from.after)) return state;
  const next = {
    after: page.after,
    runs: job.runs + page.runs,
    unreadable: job.unreadable + page.unreadable,
    leaseUntil: now + LEASE_MS,
    finishedAt: page.after ? undefined : now,
  };
  return { ...state, job: { ...job, ...next } };
}
