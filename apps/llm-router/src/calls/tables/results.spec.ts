import { ignoring, tickAfter } from '@belay/durable/tables';
import { ANSWER, call, CHARGE, deny, ended, erase, finish, forget } from './steps.mjs';
import { inquire, renew, table, triesFallback, withdraw } from './steps.mjs';

const BILLED = { grant: 7, charge: CHARGE };
const ANSWERED = ended({ topic: 'runs', outcome: ANSWER, charge: CHARGE, activeMs: 800 }, BILLED);
const EMPTIED = ended({ outcome: { kind: 'interrupted' } }, BILLED);
const answered = [call(), finish()];

table('a model call that finishes', {
  'gives the run its answer, and the ledger its cost': {
    given: call(),
    when: finish(),
    then: { records: ['answered'], owes: ANSWERED, replies: [], dueIn: null },
  },
  'does so after a withdrawal too': {
    given: [call(), withdraw],
    when: finish(),
    then: { records: ['answered'], owes: ANSWERED },
  },
  'frees its hold when no model answered or billed': {
    given: call(),
    when: finish({ kind: 'unanswered' }, null),
    then: { records: ['unanswered'], owes: ended({ charge: null }, null) },
  },
  'answers the knowledge service if it is an embedding': {
    given: call({ id: 'embedding_1' }),
    when: finish(),
    then: { owes: ended({ topic: 'knowledge' }, BILLED) },
  },
});

table('a model call that has its answer', {
  'reports its first grant to a second one': {
    given: answered,
    when: call({ grant: { ...call().grant, number: 8 } }),
    then: { records: [], replies: ANSWERED },
  },
  'gives it again to an inquiry': {
    given: answered,
    when: inquire,
    then: { records: [], replies: ANSWERED },
  },
  'gives it again to a withdrawal': {
    given: answered,
    when: withdraw,
    then: { records: [], replies: ANSWERED },
  },
  'gives it again to a denial': {
    given: answered,
    when: deny,
    then: { records: [], replies: ANSWERED },
  },
  'forgets it when its asker has it, and keeps the charge': {
    given: answered,
    when: forget,
    then: { records: ['interrupted'], owes: EMPTIED, replies: [] },
  },
  'loses it to an erasure, and keeps the charge': {
    given: answered,
    when: erase,
    then: { records: ['interrupted'], owes: EMPTIED, replies: [] },
    twice: { owes: EMPTIED },
  },
  'is not made again once it is erased': {
    given: [answered, erase],
    when: call(),
    then: { records: [], replies: EMPTIED },
  },
  ...ignoring(answered, {
    'another result': finish({ kind: 'unanswered' }, null),
    'a renewal': renew,
    'a move to the next model': triesFallback,
    'a tick': tickAfter(60_000),
  }),
});
