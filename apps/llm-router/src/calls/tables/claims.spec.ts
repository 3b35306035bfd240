import { ignoring, tickAfter } from '@belay/durable/tables';
import { call, deny, erase, finished, frees, inquire, lapse } from './steps.mjs';
import { table, triesFallback, withdraw } from './steps.mjs';

const FREE = { attempts: [], charge: null, hold: undefined };
const DENIED = finished({
  outcome: { kind: 'failed', error: { code: 'budget_exceeded' } },
  ...FREE,
});
const NEVER_MADE = finished({ outcome: { kind: 'interrupted' }, ...FREE });

table('a model call that has no row', {
  'is claimed by the router that gets its grant, and sets no alarm': {
    when: call(),
    then: { records: [{ type: 'claimed', owner: 'one' }], owes: [], replies: [], dueIn: null },
  },
  'fails at no cost when the ledger denies it': {
    when: deny,
    then: { records: ['failed'], owes: [DENIED], replies: [DENIED] },
  },
  'ends at no cost when its withdrawal comes first': {
    when: withdraw,
    then: { records: ['interrupted'], owes: [NEVER_MADE], replies: [NEVER_MADE] },
  },
  "ends at no cost when the ledger's inquiry comes first": {
    when: inquire,
    then: { records: ['interrupted'], owes: [NEVER_MADE], replies: [NEVER_MADE] },
  },
  ...ignoring([], {
    'a move to the next model': triesFallback,
    'a lapse': lapse,
    'an erasure': erase,
    'a tick': tickAfter(0),
  }),
});

table('a model call that is fenced is not made, and frees a grant that comes', {
  'after its withdrawal': {
    given: withdraw,
    when: call(),
    then: { records: [], replies: [NEVER_MADE, frees(7)] },
  },
  'after an inquiry': {
    given: inquire,
    when: call(),
    then: { records: [], replies: [NEVER_MADE, frees(7)] },
  },
  'after its denial': {
    given: deny,
    when: call(),
    then: { records: [], replies: [DENIED, frees(7)] },
  },
  'but never the lease that it was drawn from': {
    given: withdraw,
    when: call({}, { grantedAt: undefined }),
    then: { records: [], replies: [NEVER_MADE] },
  },
});

table('a model call that is claimed', {
  'is not claimed by a second router': {
    given: call(),
    when: call({ owner: 'two' }),
    then: { records: [], owes: [], replies: [] },
  },
  'frees a second grant': {
    given: call(),
    when: call({}, { number: 8 }),
    then: { records: [], replies: [frees(8)] },
  },
  'notes a withdrawal, and leaves its cost to its owner': {
    given: call(),
    when: withdraw,
    then: { records: ['withdrawn'], owes: [], replies: [] },
  },
  'keeps only its charge in an erasure': {
    given: [call(), triesFallback],
    when: erase,
    then: { owes: [finished({ attempts: [], charge: { model: 'fallback' } })] },
    twice: { owes: [finished({ attempts: [], charge: { model: 'fallback' } })] },
  },
  ...ignoring(call(), { 'a denial': deny, 'an inquiry': inquire, 'a tick': tickAfter(60_000) }),
});
