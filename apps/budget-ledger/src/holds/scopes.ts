import { EACH_USER, type HoldRequest } from '@belay/messages';
import { aliasOf, isAlias } from './keyed-hashes.ts';
import type { Books, SavedBudget } from './state.ts';

type Named = [name: string, budget: SavedBudget];
/** Undefined stands for a scope that leaves it open. */
type By<Value> = Map<string | undefined, Value>;

interface Index {
  byAgent: By<By<Named[]>>;
  /** Whether some budget is of a user who has been erased. */
  hasAliases: boolean;
}

/** A change makes a new map of budgets, so an index is never out of date. */
const indexes = new WeakMap<Books['budgets'], Index>();

function indexOf(budgets: Books['budgets']): Index {
  const known = indexes.get(budgets);
  if (known) return known;
  const index: Index = { byAgent: new Map(), hasAliases: false };
  for (const [name, budget] of budgets) {
    const { agent, user } = budget.scope;
    const byUser = index.byAgent.get(agent) ?? new Map();
    if (!byUser.get(user)?.push([name, budget])) byUser.set(user, [[name, budget]]);
    index.byAgent.set(agent, byUser);
    index.hasAliases ||= isAlias(user ?? '');
  }
  indexes.set(budgets, index);
  return index;
}

/** In order of their names. A child's call also counts for each agent above it. */
export function budgetsCovering(
  { budgets, secret }: Books,
  { call, user }: { call: Pick<HoldRequest['call'], 'agent' | 'via'>; user: string | null },
): Named[] {
  if (budgets.size === 0) return [];
  const { byAgent, hasAliases } = indexOf(budgets);
  const agents = new Set([undefined, call.agent, ...(call.via ?? []).map(({ agent }) => agent)]);
  const users = new Set(user === null ? [undefined] : [undefined, EACH_USER, user]);
  if (hasAliases && secret && user !== null) users.add(aliasOf(secret, user));
  const covering: Named[] = [];
  for (const agent of agents)
    for (const one of users) covering.push(...(byAgent.get(agent)?.get(one) ?? []));
  return covering.sort(([a], [b]) => (a < b ? -1 : 1));
}
