import { budgetsCovering } from './scopes.ts';
import { EMPTY_BOOKS } from './state.ts';

const SCOPES = {
  tenant: {},
  refunds: { agent: 'refund' },
  desk: { agent: 'desk' },
  ada: { user: 'ada' },
  'ada-refunds': { agent: 'refund', user: 'ada' },
  each: { user: '*' },
};
const budgets = EMPTY_BOOKS.budgets.merge(
  Object.entries(SCOPES).map(([name, scope]) => [name, { scope }]),
);
const namesFor = (given, agent, user, via) =>
  budgetsCovering({ budgets: given }, { user, call: { agent, via } }).map(([name]) => name);

it.each([
  ['other', null, undefined, ['tenant']],
  ['refund', 'bob', undefined, ['each', 'refunds', 'tenant']],
  ['refund', 'ada', undefined, ['ada', 'ada-refunds', 'each', 'refunds', 'tenant']],
  ['other', '*', undefined, ['each', 'tenant']],
  ['refund', null, [{ agent: 'desk' }, { agent: 'refund' }], ['desk', 'refunds', 'tenant']],
])('counts a call of %s for the user %s under %j once in each of %j', (agent, user, via, names) => {
  expect(namesFor(budgets, agent, user, via)).toEqual(names);
});

it('sees a budget that is saved or deleted', () => {
  expect(namesFor(budgets, 'desk', null)).toEqual(['desk', 'tenant']);
  const changed = budgets.delete('tenant').set('ada', { scope: { agent: 'desk' } });
  expect(namesFor(changed, 'desk', null)).toEqual(['ada', 'desk']);
});
