import {
  type Actor,
  BelayError,
  type BudgetDefinition,
  type BudgetTerms,
  canonicalJson,
  EACH_USER,
  validationFailed,
} from '@belay/messages';
import { digestOf } from '@belay/rules';
import { counterOf } from '../holds/claims.ts';
import { counterIn, type IdleRead } from '../holds/counters.ts';
import { aliasOf } from '../holds/keyed-hashes.ts';
import type { PendingDecision } from '../holds/pending-decision.ts';
import type { Books, SavedBudget } from '../holds/state.ts';

/** They all stay in memory. A cap for every user is one budget. */
const MAX_BUDGETS = 1000;

type Save = {
  type: 'budget.save';
  name: string;
  definition: BudgetDefinition;
  by: Actor;
  idleRead: IdleRead;
};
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

/** Every call that a budget covers is held on this counter. */
export const counterOfAll = (budget: SavedBudget): string => counterOf(budget, { unit: 'tokens' });

/** The fields that decide whose spend it counts, and since when. */
function countedBy({ secret = '' }: Books, { scope, period, timeZone }: BudgetTerms) {
  const { agent, user } = scope;
  return {
    scope: canonicalJson({
      agent,
      user: user && user !== EACH_USER ? aliasOf(secret, user) : user,
    }),
    period,
    timeZone: period === 'total' ? '' : timeZone,
  };
}

const idOfCount = (books: Books, name: string, terms: BudgetTerms): string =>
  digestOf([name, countedBy(books, terms)]).slice(0, 32);

/** Of the count that a budget goes on with. The count of one scope or period says nothing of another's. */
function numberFor(
  { books, nextNumber }: PendingDecision,
  { name, definition, idleRead }: Save,
): number {
  const before = books.budgets.get(name);
  if (before) {
    const [was, is] = [countedBy(books, before), countedBy(books, definition)];
    const path = (['scope', 'period', 'timeZone'] as const).find((one) => was[one] !== is[one]);
    if (!path) return before.number;
    if (counterIn(books, idleRead, counterOfAll(before)).changes > 0) {
      const message =
        `The budget has counted spend with the ${path} ${JSON.stringify(before[path])}, and that count fits no other. ` +
        'Send that again. Or make a budget under a new name, which counts from nothing, and keep this one for as long as its count matters.';
      throw validationFailed([{ path, message }]);
    }
  }
  return books.deleted.get(idOfCount(books, name, definition)) ?? nextNumber;
}

export function saveBudget(pending: PendingDecision, save: Save): void {
  const { name, definition, by } = save;
  const { digest, ...terms } = definition;
  const { budgets } = pending.books;
  const before = budgets.get(name);
  // First, so that a request whose answer was lost can be sent again.
  if (before && digestOfBudget(before) === digestOf(terms)) return;
  requireCurrent(before, digest);
  if (!before && budgets.size >= MAX_BUDGETS) {
    const message = `A tenant may have ${MAX_BUDGETS} budgets. Delete one, or cap each user with the scope {"user": "*"}.`;
    throw validationFailed([{ path: '', message }]);
  }
  const budget = { ...terms, number: numberFor(pending, save) };
  pending.record({ type: 'budget.saved', name, budget, by });
  if (before) callBackAll(pending);
}

export function deleteBudget(pending: PendingDecision, { name, by }: Delete): void {
  const budget = pending.books.budgets.get(name);
  if (!budget) throw missingBudget(name);
  pending.record({
    type: 'budget.deleted',
    name,
    by,
    counted: idOfCount(pending.books, name, budget),
  });
  callBackAll(pending);
}

/** A ticket knows the cap that it was queued under, so after a change each asks again. */
function callBackAll(pending: PendingDecision): void {
  for (const [id, ticket] of pending.books.tickets) {
    if (ticket.counter.startsWith('budget.')) pending.callBack(id, ticket, null);
  }
}
