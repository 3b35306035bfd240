import assert from 'node:assert/strict';
import { type Budget, type BudgetEvent, EACH_USER, type Run, toNanos } from '@belay/messages';
import type { Fleet } from './fleet.ts';
import { sumOf } from './promises.ts';
import { ADMIN, TENANT } from './refund-story.ts';
import type { Account } from './stage.ts';

/** A child's cost is in its parent's. */
const costOf = (runs: Run[]): bigint =>
  sumOf(runs.flatMap(({ usage, parentRunId }) => (parentRunId ? [] : usage.costUsd)));

/** For a system that has come to rest: the ledger holds nothing, and agrees with the runs. */
export async function checkBooks(
  fleet: Fleet,
  { results: runs, thresholds }: Account,
): Promise<void> {
  const books = await fleet.call('ledger', ({ ledger }) => ledger.booksOf(TENANT));
  for (const part of ['open', 'tickets', 'lines', 'callbacks', 'notices'] as const)
    assert.equal(books[part].size, 0, `P4: the ledger still has ${part}`);
  assert.ok(
    books.counters.every(({ held, holders }) => held === '0' && holders === 0),
    'P4: a counter still holds something',
  );

  const { total } = await fleet.call('ledger', ({ spend }) =>
    spend.report(TENANT, { groupBy: 'day', timeZone: 'UTC', limit: 10 }),
  );
  assert.equal(toNanos(total.costUsd), costOf(runs), 'P7: the report and the runs disagree');

  const { items } = await fleet.call('ledger', ({ budgets }) => budgets.list(TENANT, { limit: 9 }));
  for (const { name, scope } of items) {
    const users =
      scope.user === EACH_USER ? runs.map(({ user }) => user ?? ADMIN.actor.name) : [undefined];
    for (const user of new Set(users)) {
      const budget = await fleet.call('ledger', ({ budgets }) => budgets.get(TENANT, name, user));
      const covered = runs.filter(
        (run) => user === undefined || (run.user ?? ADMIN.actor.name) === user,
      );
      checkBudget(budget, user ?? null, covered, thresholds);
    }
  }
}

function checkBudget(
  budget: Budget,
  user: string | null,
  runs: Run[],
  thresholds: BudgetEvent[],
): void {
  const spent = toNanos(budget.spentUsd);
  const cap = toNanos(budget.usd ?? '0');
  assert.ok(spent <= cap, `P4: over the budget ${budget.name}`);
  if (budget.period !== 'total') return;
  assert.equal(spent, costOf(runs), `P4: the budget ${budget.name} and its runs disagree`);

  const told = new Map(
    thresholds
      .filter(({ data }) => data.budget === budget.name && data.user === user)
      .map(({ id, data }) => [id, data.percent]),
  );
  assert.deepEqual(
    [...told.values()].sort(),
    budget.thresholds.filter((percent) => spent * 100n >= cap * BigInt(percent)).sort(),
    'A threshold was not told once',
  );
}
