import { type Budget, type BudgetUsers, EACH_USER } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { SpendReport } from '../spend/spend-report.ts';
import { Budgets } from './budgets.ts';

const MAX_CANDIDATES = 1000;

/** Of the cap that it is nearer to. */
function shareOf(budget: Budget): number {
  const { usd, tokens, spentUsd, heldUsd, spentTokens, heldTokens } = budget;
  return Math.max(
    (Number(spentUsd) + Number(heldUsd)) / Number(usd ?? Infinity) || 0,
    (spentTokens + heldTokens) / (tokens ?? Infinity) || 0,
  );
}

/** A user's counter lies under a hash, so the names come from the spend of the budget's period. */
@Injectable()
export class FullestUsers {
  constructor(
    private readonly budgets: Budgets,
    private readonly spend: SpendReport,
  ) {}

  async of(tenant: string, name: string, limit: number): Promise<BudgetUsers> {
    const budget = await this.budgets.get(tenant, name);
    const { scope, period, currentPeriod, timeZone } = budget;
    if (scope.user !== EACH_USER) return { items: [], isPartial: false };
    const from = period === 'month' ? `${currentPeriod}-01` : (currentPeriod ?? undefined);
    const query = { from, timeZone, groupBy: 'user', limit: Infinity };
    const spenders = (await this.spend.report(tenant, query)).items
      .flatMap(({ key: user, costUsd: spentUsd, inputTokens, outputTokens }) => {
        const spent = { spentUsd, heldUsd: '0', spentTokens: inputTokens + outputTokens };
        return user === null
          ? []
          : { user, share: shareOf({ ...budget, ...spent, heldTokens: 0 }) };
      })
      .sort((a, b) => b.share - a.share);
    const users = spenders.slice(0, MAX_CANDIDATES).map(({ user }) => user);
    const items = (await this.budgets.forUsers(tenant, name, users))
      .filter(({ spentTokens, heldTokens }) => spentTokens + heldTokens > 0)
      .sort((a, b) => shareOf(b) - shareOf(a))
      .slice(0, limit)
      .map(({ user, spentUsd, heldUsd, spentTokens, heldTokens }) => ({
        user,
        spentUsd,
        heldUsd,
        spentTokens,
        heldTokens,
      }));
    return { items, isPartial: spenders.length > MAX_CANDIDATES };
  }
}
