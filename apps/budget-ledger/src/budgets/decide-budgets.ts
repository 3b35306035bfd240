import {
  type Actor,
  BelayError,
  type BudgetDefinition,
  canonicalJson,
  validationFailed,
} from '@belay/messages';
import { digestOf } from '@belay/rules';
import type { Draft } from '../holds/draft.ts';
import type { SavedBudget } from '../holds/state.ts';

/** They all stay in memory. A cap for every user is one budget. */
const MAX_BUDGETS = 1000;

type Save = { type: 'budget.save'; name: string; definition: BudgetDefinition; by: Actor };
type Delete = { type: 'budget.delete'; name: string; by: Actor };
export type BudgetInput = Save | Delete;

export const digestOfBudget = ({ number, ...terms }: SavedBudget): string => digestOf(terms);

export function missingBudget(name: string): BelayError {
  return new BelayError(
    'not_found',
    `There is no budget "${name}". Make it with PUT /v1/budgets/${name}.`,
  );
}

function requireCurrent(before: SavedBudget | undefined, digest: string | undefined): void {
  if (digest === undefined || (before && digestOfBudget(before) === digest)) return;
  throw new BelayError(
    'conflict',
    before
      ? 'Somebody has changed the budget. Read it again, and send its digest.'
      : 'Somebody has deleted the budget. To make it again, send no digest.',
  );
}

export function saveBudget(draft: Draft, { name, definition, by }: Save): void {
  const { digest, ...terms } = definition;
  const { budgets } = draft.books;
  const before = budgets.get(name);
  const budget = { ...terms, number: before?.number ?? draft.nextNumber };
  // First, so that a request whose answer was lost can be sent again.
  if (canonicalJson(before) === canonicalJson(budget)) return;
  requireCurrent(before, digest);
  if (!before && budgets.size >= MAX_BUDGETS) {
    const message = `A tenant may have ${MAX_BUDGETS} budgets. Delete one, or cap each user with the scope {"user": "*"}.`;
    throw validationFailed([{ path: '', message }]);
  }
  draft.record({ type: 'budget.saved', name, budget, by });
  if (before) callBackAll(draft);
}

export function deleteBudget(draft: Draft, { name, by }: Delete): void {
  if (!draft.books.budgets.has(name)) throw missingBudget(name);
  draft.record({ type: 'budget.deleted', name, by });
  callBackAll(draft);
}

/** A ticket knows the cap that it was queued under, so after a change each asks again. */
function callBackAll(draft: Draft): void {
  for (const [id, ticket] of draft.books.tickets) {
    if (ticket.counter.startsWith('budget.')) draft.callBack(id, ticket, null);
  }
}
