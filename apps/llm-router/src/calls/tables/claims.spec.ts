import { ignoring, tickAfter } from '@belay/durable/tables';
import { call, deny, ended, erase, finish, forget, inquire, renew } from './steps.mjs';
import { table, triesFallback, withdraw } from './steps.mjs';

const DENIED = ended({ outcome: { kind: 'failed', error: { code: 'budget_exceeded' } } }, null);
const NEVER_MADE = ended({ outcome: { kind: 'interrupted' }, attempts: [], charge: null }, null);

table('a model call that has no row', {
  'is claimed under a lease by the router that gets its grant': {
    when: call(),
    then: { records: [{ type: 'running', owner: 'one' }], owes: [], replies: [], dueIn: 10_000 },
  },
  'fails at no cost when the ledger denies it': {
    when: deny,
    then: { records: ['failed'], owes: DENIED, replies: DENIED, dueIn: null },
  },
  'ends at no cost when its withdrawal comes first': {
    when: withdraw,
    then: { records: ['interrupted'], owes: NEVER_MADE, replies: NEVER_MADE },
  },
  "ends at no cost when the ledger's inquiry comes first": {
    when: inquire,
    then: { records: ['interrupted'], owes: NEVER_MADE, replies: NEVER_MADE },
  },
  ...ignoring([], {
    'a renewal': renew,
    'a move to the next model': triesFallback,
    'a result': finish(),
    'an order to forget': forget,
    'an erasure': erase,
    'a tick': tickAfter(0),
  }),
});

table('a model call that is fenced', {
  'is not made by a grant that comes after its withdrawal': {
    given: withdraw,
    when: call(),
    then: { records: [], replies: NEVER_MADE },
  },
  'is not made by a grant that comes after an inquiry': {
    given: inquire,
    when: call(),
    then: { records: [], replies: NEVER_MADE },
  },
  'is not made by a grant that comes after its denial': {
    given: deny,
    when: call(),
    then: { records: [], replies: DENIED },
  },
});

table('a model call that is running', {
  'is not claimed by a second router': {
    given: call(),
    when: call({ owner: 'two' }),
    then: { records: [], owes: [], replies: [] },
  },
  'keeps its hold open when the ledger asks': {
    given: call(),
    when: inquire,
    then: { records: [], owes: [], replies: [] },
  },
  'notes a withdrawal, and waits to learn its cost': {
    given: call(),
    when: withdraw,
    then: { records: ['withdrawn'], owes: [], replies: [], dueIn: 10_000 },
  },
  ...ignoring(call(), { 'a denial': deny, 'an order to forget': forget, 'an erasure': erase }),
});
