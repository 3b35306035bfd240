import assert from 'node:assert/strict';
import { type AgentDefinition, type Budget, EACH_USER, type Run, toNanos } from '@belay/messages';
import type { Fleet } from './fleet.ts';
import { sumOf, type Witnesses } from './promises.ts';
import { TENANT } from './refund-story.ts';

const costOf = (runs: Run[]): bigint => sumOf(runs.map(({ usage }) => usage.costUsd));

/** Throws unless the ledger agrees with the runs, and every budget and limit held. */
export async function checkBooks(
  fleet: Fleet,
  agent: AgentDefinition,
  runs: Run[],
  seen: Witnesses,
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
    const users = scope.user === EACH_USER ? runs.map(({ user }) => user ?? '') : [undefined];
    for (const user of new Set(users)) {
      const budget = await fleet.call('ledger', ({ budgets }) => budgets.get(TENANT, name, user));
      const covered = runs.filter((run) => user === undefined || run.user === user);
      checkBudget(budget, user ?? null, covered, seen);
    }
  }
  checkLimits(agent, seen);
}

function checkBudget(budget: Budget, user: string | null, runs: Run[], seen: Witnesses): void {
  const [spent, cap] = [toNanos(budget.spentUsd), toNanos(budget.usd ?? '0')];
  assert.ok(spent <= cap, `P4: over the budget ${budget.name}`);
  if (budget.period !== 'total') return;
  assert.equal(spent, costOf(runs), `P4: the budget ${budget.name} and its runs disagree`);

  const told = new Map(
    seen.thresholds
      .filter(({ data }) => data.budget === budget.name && data.user === user)
      .map(({ id, data }) => [id, data.percent]),
  );
  assert.deepEqual(
    [...told.values()].sort(),
    budget.thresholds.filter((percent) => spent * 100n >= cap * BigInt(percent)).sort(),
    'A threshold was not told once',
  );
}

/** For limits in total on `args.amount`, and a `oncePer` of `args.amount`. */
function checkLimits({ tools, limits }: AgentDefinition, { effects, succeeded }: Witnesses): void {
  const paid = effects.filter(({ tool, lease }) => tool === 'refund' && succeeded.has(lease));
  const byKey = new Map(paid.map((call) => [call.idempotencyKey, Number(call.arguments.amount)]));
  const amounts = [...byKey.values()];
  const sum = amounts.reduce((all, amount) => all + amount, 0);
  for (const { max, action } of limits)
    assert.ok(action !== 'deny' || sum <= max, 'P3: over a limit');
  if (tools.some(({ oncePer }) => oncePer))
    assert.equal(new Set(amounts).size, amounts.length, 'P2: a call twice, despite oncePer');
}
