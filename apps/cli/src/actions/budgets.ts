import { type Budget, EACH_USER } from '@belay/messages';
import { connected } from '../connection.ts';
import { Failure } from '../exit.ts';
import { counted } from '../terminal/formats.ts';
import { gather, type PageOptions, printList } from '../terminal/lists.ts';
import { printFacts } from '../terminal/table.ts';
import type { Terminal } from '../terminal/terminal.ts';

type SetOptions = Pick<Budget, 'usd' | 'tokens' | 'period' | 'timeZone'> &
  Budget['scope'] & { threshold?: number[]; force?: true };

/** Only in the units that the budget caps. */
function amounts(budget: Budget, usd = '', tokens = 0): string {
  return [
    budget.usd !== undefined && `$${usd}`,
    budget.tokens !== undefined && counted(tokens, 'token'),
  ]
    .filter(Boolean)
    .join(', ');
}

function scopeOf({ scope: { agent, user } }: Budget): string {
  return (
    [agent && `agent ${agent}`, user && (user === EACH_USER ? 'each user' : `user ${user}`)]
      .filter(Boolean)
      .join(', ') || 'everything'
  );
}

function printBudget(terminal: Terminal, budget: Budget): void {
  terminal.answer(budget, () =>
    printFacts(terminal, {
      Budget: budget.name,
      Counts: scopeOf(budget),
      Cap: amounts(budget, budget.usd, budget.tokens),
      Period: budget.currentPeriod
        ? `${budget.period}, now ${budget.currentPeriod} in ${budget.timeZone}`
        : budget.period,
      Spent: amounts(budget, budget.spentUsd, budget.spentTokens),
      Held: amounts(budget, budget.heldUsd, budget.heldTokens),
      Thresholds: budget.thresholds.map((percent) => `${percent}%`).join(', '),
    }),
  );
}

export const list = connected(async ({ belay, terminal }, options: PageOptions) => {
  printList(
    terminal,
    await gather(options, (paging) => belay.budgets(paging)),
    'There are no budgets.',
    {
      budget: ({ name }) => name,
      period: ({ period }) => period,
      '>cap': (budget) => amounts(budget, budget.usd, budget.tokens),
      '>spent': (budget) => amounts(budget, budget.spentUsd, budget.spentTokens),
      '>held': (budget) => amounts(budget, budget.heldUsd, budget.heldTokens),
      counts: scopeOf,
    },
  );
});

export const show = connected(
  async ({ belay, terminal }, { user }: { user?: string }, name: string) => {
    printBudget(terminal, await belay.budget(name, { user }));
  },
);

export const set = connected(async ({ belay, terminal }, options: SetOptions, name: string) => {
  const { usd, tokens, period, timeZone, agent, user, threshold: thresholds, force } = options;
  if ((usd ?? tokens) === undefined)
    throw new Failure('usage', 'Give a cap with --usd, --tokens or both.');
  printBudget(
    terminal,
    await belay.saveBudget(name, {
      usd,
      tokens,
      period,
      timeZone,
      thresholds,
      scope: { agent, user },
      force,
    }),
  );
});

export const remove = connected(async ({ belay, terminal }, _options: object, name: string) => {
  terminal.answer(await belay.deleteBudget(name), () =>
    terminal.print(`Deleted the budget ${name}.`),
  );
});
