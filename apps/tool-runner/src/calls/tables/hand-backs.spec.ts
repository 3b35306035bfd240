import { ignoring, tickAfter, wait } from '@belay/durable/tables';
import { claim, finished, granted, lapse, LEASE_MS, notice, pause } from './steps.mjs';
import { QUESTION, restore, rule, run, settle, table, withdraw } from './steps.mjs';

const claimed = [run({ schemaDigest: 'old' }), claim()];
const recover = { type: 'recover', lease: 'first' };
const release = { type: 'release', lease: 'first' };

table('a claim that comes again', {
  'gets a whole lease': {
    given: [claimed, wait(20_000)],
    when: recover,
    then: { records: [{ type: 'claimed', attempts: 1 }], dueIn: LEASE_MS },
    twice: { dueIn: LEASE_MS },
  },
  ...ignoring(claimed, {
    'a cancelled call': [withdraw, recover],
    'a paused call': [pause(), recover],
    'a call that a new rule denies': [rule('deny'), recover],
    'a call that a new rule wants approved': [rule('require_approval'), recover],
    'another lease': { ...recover, lease: 'second' },
  }),
});

table('a claim that no worker has heard of', {
  'waits out a pause as if it was never made': {
    given: [claimed, pause()],
    when: release,
    then: { records: [{ type: 'paused', attempts: 0 }], owes: [notice('paused')] },
  },
  'ends as withdrawn after a cancel': {
    given: [claimed, withdraw],
    when: release,
    then: { owes: [finished('withdrawn')] },
  },
  ...ignoring([claimed, recover], { 'a release, once a repeat has had it': release }),
});

const declines = settle({ error: { message: 'It would drop amount.', declined: true } });
const declined = [claimed, declines];

table('a call that a worker declines', {
  'waits briefly for another': {
    when: declined,
    then: { records: [{ type: 'queued', attempts: 0 }], owes: [], dueIn: 5000 },
  },
  'goes to one that has its schema': {
    given: declined,
    when: { ...claim('second'), schemaDigest: 'old' },
    then: { records: [{ type: 'claimed', attempts: 1 }] },
  },
  'fails with the reason if there is none': {
    given: declined,
    when: tickAfter(5000),
    then: {
      owes: [
        finished({
          kind: 'failed',
          message: 'No worker can serve this call. It would drop amount.',
        }),
      ],
    },
  },
  'asks an operator if an earlier attempt may have run': {
    given: [run({ idempotent: true }), claim('lost'), lapse, tickAfter(500), claim(), declines],
    when: tickAfter(5000),
    then: { owes: QUESTION },
  },
  ...ignoring(declined, {
    'a worker with another schema': { ...claim('second'), schemaDigest: 'new' },
    'a worker that names none': claim('second'),
  }),
});

const reading = [run({ readOnly: true }), claim()];
const throws = (lease) =>
  settle({ error: { message: 'fetch failed', outcomeUnknown: true } }, lease);
const lostFourTimes = [
  run({ readOnly: true }),
  ['a', 'b', 'c', 'd'].map((lease) => [claim(lease), throws(lease), tickAfter(4000)]),
  claim(),
];

table('a readOnly call', {
  'is tried again after a throw': {
    given: reading,
    when: throws(),
    then: { records: ['backoff'] },
  },
  'is tried again after a lapse': { given: reading, when: lapse, then: { records: ['backoff'] } },
  'fails at the fifth throw': {
    given: lostFourTimes,
    when: throws(),
    then: { owes: [finished({ kind: 'failed', message: 'fetch failed' })] },
  },
  'fails at the fifth lapse': {
    given: lostFourTimes,
    when: lapse,
    then: { owes: [finished('failed')] },
  },
  'is in no doubt after a cancel': {
    given: [reading, withdraw],
    when: lapse,
    then: { owes: [finished('failed')] },
  },
  'is in no doubt after a restore': {
    given: restore,
    when: run({ readOnly: true }),
    then: { records: ['queued'] },
  },
});

table('a failure that may have taken effect', {
  'stays counted against a limit': {
    given: [granted(), claim()],
    when: settle({ error: { message: 'Oops.' }, mayHaveActed: true }),
    then: {
      owes: [
        finished({ kind: 'failed', mayHaveActed: true }),
        { type: 'limit.close', isKept: true },
      ],
    },
  },
});
