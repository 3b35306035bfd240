import { BelayError, type Period } from '@belay/messages';
import { periodOf } from '@belay/rules';
import type { Books, Counter } from './state.ts';

const UNUSED: Counter = { spent: '0', held: '0', holders: 0, round: 0, usedAt: 0, changes: 0 };

/** Idle counters, read from their rows for one request. Null is one that was never there. */
export interface IdleRead {
  /** Of the books that were seen before the read. */
  shelvings: number;
  counters: Record<string, Counter | null>;
}

/** The idle counters must be read again, because the books moved on since they were. */
export class StaleIdleRead extends BelayError {
  constructor() {
    super('unavailable', 'The ledger changed while a request was prepared.');
  }
}

export function counterIn(books: Books, idleRead: IdleRead, key: string): Counter {
  const hot = books.counters.get(key);
  if (hot || books.shelvings === 0) return hot ?? UNUSED;
  const cold = idleRead.counters[key];
  if (cold === undefined || idleRead.shelvings !== books.shelvings) throw new StaleIdleRead();
  return cold ?? UNUSED;
}

/** It never rolls back, so a replica whose clock is behind cannot spend a period twice. */
export function rolledTo(now: number, period: Period, counter: Counter): Counter {
  if (now <= counter.usedAt) return counter;
  const isSamePeriod = periodOf(now, period) === periodOf(counter.usedAt, period);
  return isSamePeriod
    ? { ...counter, usedAt: now }
    : { ...counter, usedAt: now, spent: '0', held: '0', round: counter.round + 1 };
}

/** `exceeds` is for good, within the period. `blocked` may pass when other holds settle. */
export function fitOf(
  { spent, held }: Counter,
  amount: bigint,
  max: bigint,
): 'fits' | 'blocked' | 'exceeds' {
  const total = BigInt(spent) + amount;
  return total > max ? 'exceeds' : total + BigInt(held) > max ? 'blocked' : 'fits';
}
