import { ignoring, tickAfter, wait } from '@belay/durable/tables';
import { claim, finished, heartbeat, lapse, notice, operator, PAID } from './steps.mjs';
import { QUESTION, run, settle, table, withdraw } from './steps.mjs';

const IN_DOUBT = { error: { message: 'The bank timed out.', outcomeUnknown: true } };
const lost = [run(), claim(), lapse];
const retried = [lost, operator('retry')];
const foundLate = [lost, settle()];
const idempotent = [run({ idempotent: true }), claim()];
const anotherLoss = [tickAfter(10_000), claim(), lapse];

table('an operator is asked about a tool call', {
  'whose lease lapses': {
    given: [run(), claim()],
    when: lapse,
    then: { records: ['unknown'], owes: QUESTION, dueIn: null },
  },
  'whose worker cannot say what happened': {
    given: [run(), claim()],
    when: settle(IN_DOUBT),
    then: {
      owes: [
        { subject: { reason: 'The bank timed out.', arguments: { amount: 900 } } },
        QUESTION[1],
      ],
    },
  },
  'that an earlier run left with a worker': {
    when: run({ isInDoubt: true }),
    then: { records: ['unknown'], owes: QUESTION, replies: QUESTION },
  },
});

table('a tool call whose result is lost', {
  "takes an operator's word that it succeeded": {
    given: lost,
    when: operator('succeeded', { result: 'paid' }),
    then: { records: ['closed'], owes: [{ ...PAID, resolvedBy: ['ann'] }] },
  },
  "takes an operator's word that it failed": {
    given: lost,
    when: operator('failed', { reason: 'It never arrived.' }),
    then: { owes: [finished({ kind: 'failed', message: 'It never arrived.' })] },
  },
  "is queued again on an operator's word": {
    given: lost,
    when: operator('retry'),
    then: { records: ['queued'], owes: [notice('retrying')] },
  },
  'counts as work only up to the last heartbeat': {
    given: [run(), claim(), wait(4000), heartbeat(), lapse],
    when: operator('succeeded', { result: 'paid' }),
    then: { owes: [{ ...PAID, activeMs: 4000 }] },
  },
  'asks again when its command is repeated': {
    given: lost,
    when: run(),
    then: { records: [], replies: QUESTION },
  },
  ...ignoring(lost, {
    'a claim': claim('second'),
    'a late heartbeat': heartbeat(),
    'a late doubt': settle(IN_DOUBT),
    'a question that closes undecided': operator(),
    'the answer to another question': (scene) => ({ ...operator('retry')(scene), id: 'other' }),
    'a day of silence': tickAfter(86_400_000),
  }),
});

table('a result that comes after the lapse', {
  'withdraws the question first': {
    given: lost,
    when: settle(),
    then: { records: ['resolving'], owes: ['approval.withdraw', 'tool.notice'] },
  },
  'stands once the question is withdrawn': {
    given: foundLate,
    when: operator(),
    then: { records: ['closed'], owes: [PAID] },
  },
  "beats an operator's retry": {
    given: foundLate,
    when: operator('retry'),
    then: { records: ['closed'], owes: [PAID] },
  },
  "yields to an operator's verdict": {
    given: foundLate,
    when: operator('failed', { reason: 'It bounced.' }),
    then: { owes: [finished('failed')] },
  },
  'outlives a withdrawal of the call': {
    given: [foundLate, withdraw],
    when: operator(),
    then: { owes: [PAID] },
  },
  'spares a retry that no worker has yet': {
    given: retried,
    when: settle(),
    then: { records: ['closed'], owes: [PAID] },
  },
  'is too late once a second worker has the call': {
    given: [retried, claim('second')],
    when: settle(),
    then: { records: [] },
  },
  ...ignoring(foundLate, { 'a claim': claim('second'), 'another result': settle({ result: 2 }) }),
});

table('a tool call that an operator has retried', {
  'is handed out once more': {
    given: retried,
    when: claim('second'),
    then: { records: [{ type: 'claimed', attempts: 2 }] },
  },
  'is asked about anew when it is lost again': {
    given: [retried, claim('second')],
    when: lapse,
    then: { records: ['unknown'], owes: [QUESTION[0], { ...QUESTION[1], number: 3 }] },
  },
  'is not retried again by a copy of the first answer': {
    given: [
      retried,
      (scene) => void (scene.copy = operator('retry')(scene)),
      claim('second'),
      lapse,
    ],
    when: (scene) => scene.copy,
    then: { records: [] },
  },
});

table('an idempotent tool call whose result is lost', {
  'backs off, and asks nobody': {
    given: idempotent,
    when: lapse,
    then: { records: ['backoff'], owes: [notice('retrying')], dueIn: 500 },
  },
  'is queued again under the same key': {
    given: [idempotent, lapse],
    when: tickAfter(500),
    then: { records: [{ type: 'queued', job: { callId: 'call_1' } }] },
  },
  'backs off twice as long the next time': {
    given: [idempotent, lapse],
    when: anotherLoss,
    then: { records: ['backoff'], dueIn: 1000 },
  },
  'takes a late result': {
    given: [idempotent, lapse],
    when: settle(),
    then: { records: ['closed'], owes: [PAID] },
  },
  'goes to an operator after five attempts': {
    given: [idempotent, lapse, anotherLoss, anotherLoss, anotherLoss],
    when: anotherLoss,
    then: { records: [{ type: 'unknown', attempts: 5 }], owes: QUESTION },
  },
  ...ignoring([idempotent, lapse], {
    'a claim in its backoff': claim('second'),
    'an early tick': tickAfter(499),
  }),
});
