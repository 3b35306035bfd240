import { deriveId } from '@belay/durable';
import { type BudgetEvent, toUsd } from '@belay/messages';
import { periodOf } from '@belay/rules';
import { capOf, counterOf } from '../holds/claims.ts';
import { keyedCounter } from '../holds/keyed-hashes.ts';
import type { PendingDecision } from '../holds/pending-decision.ts';
import type { Counter, Share } from '../holds/state.ts';

/** One event for each threshold that lies between what a counter had spent and what it has now. */
export function thresholdsPassed(
  pending: PendingDecision,
  { budget: part, counter: key }: Share,
  before: Counter,
  runId: string,
): BudgetEvent[] {
  const budget = part && pending.books.budgets.get(part.name);
  if (!budget?.thresholds.length || !part) return [];
  if (keyedCounter(pending.books.secret, counterOf(budget, part)) !== key) return [];
  const cap = capOf(budget, part);
  if (!cap) return [];

  const after = pending.counter(key);
  const reaches = ({ spent }: Counter, percent: number): boolean =>
    BigInt(spent) * 10_000n >= cap * BigInt(Math.round(percent * 100));
  const show = (amount: bigint | string): string =>
    part.unit === 'usd' ? toUsd(amount) : String(amount);
  return [...new Set(budget.thresholds)]
    .filter((percent) => reaches(after, percent) && !reaches(before, percent))
    .map((percent) => ({
      id: deriveId('event', key, after.changes, percent, runId),
      type: 'budget.threshold',
      at: new Date(pending.now).toISOString(),
      data: {
        budget: part.name,
        user: part.user ?? budget.scope.user ?? null,
        period: periodOf(after.usedAt, budget),
        percent,
        unit: part.unit,
        cap: show(cap),
        spent: show(after.spent),
        runId,
      },
    }));
}
