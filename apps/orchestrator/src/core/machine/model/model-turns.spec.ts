import { ignoring, tickAfter, wait } from '@belay/durable/tables';
import { asksModels, callFails, callOf, completed, failed, modelAnswers } from '../table-steps.mjs';
import { modelEnds, pause, refunds, replyTo, says, start, stray, table } from '../table-steps.mjs';
import { toolGives, unpause } from '../table-steps.mjs';

const tried = (result, ...models) => ({ attempts: models.map((model) => ({ model, result })) });
const unanswered = (...models) =>
  modelEnds({ kind: 'unanswered' }, tried('unavailable', ...models));
const outage = unanswered('primary', 'fallback');
const slip = modelEnds({ kind: 'unanswered' }, tried('unusable', 'primary', 'fallback'));
const holdIsReady = replyTo('hold.request', { type: 'hold.ready', number: 1 });
const overflow = modelEnds(
  { kind: 'failed', error: { code: 'context_overflow', message: 'Too long.' } },
  tried('overflow', 'primary'),
);
const threeTurns = [1, 2, 3].map((amount) => [refunds(amount), toolGives('paid '.repeat(200))]);

table('a run that waits for a model', {
  'completes with its answer and its cost': {
    given: start(),
    when: says('Done.'),
    then: {
      records: ['model.answered', 'run.ended'],
      owes: [{ ...completed('Done.'), usage: { costUsd: '0.02' } }],
      dueIn: null,
    },
  },
  'marks an answer that was cut off': {
    given: start(),
    when: modelAnswers({ text: 'Do', finish: 'cut' }),
    then: { owes: [{ ...completed('Do'), truncated: true }] },
  },
  'runs no call of an answer that was cut off': {
    given: start(),
    when: modelAnswers({ calls: [callOf(['refund', { amount: 5 }])], finish: 'cut' }),
    then: { records: ['model.answered', callFails('invalid_arguments'), 'model.requested'] },
  },
  'lets a model go on that has paused its answer': {
    given: start(),
    when: modelAnswers({ text: 'First,', finish: 'paused' }),
    then: { records: ['model.answered', 'model.requested'], owes: ['hold.request'] },
  },
  'fails when the model refuses': {
    given: start(),
    when: modelAnswers({ finish: 'refused' }),
    then: { owes: [failed('model_refused')] },
  },
  'fails when the ledger denies the hold': {
    given: start(),
    when: modelEnds({ kind: 'failed', error: { code: 'budget_exceeded', message: 'No.' } }),
    then: { records: ['model.failed', 'run.ended'], owes: [failed('budget_exceeded')] },
  },
  'goes on at the next model when its router died': {
    given: start(),
    when: modelEnds({ kind: 'interrupted' }, tried('lost', 'primary')),
    then: { records: ['model.failed', 'model.requested'], owes: [asksModels('fallback')] },
  },
  'asks for its hold again when the ledger is ready': {
    given: start(),
    when: holdIsReady,
    then: { records: [], replies: ['hold.request'] },
  },
  'leaves the line for a hold that it no longer wants': {
    given: [start(), refunds(5)],
    when: holdIsReady,
    then: { records: [], replies: ['hold.leave'] },
  },
  ...ignoring(start(), { 'the answer to another call': stray(says('Done.')) }),
});

table("a run's bounds", {
  'tell the ledger what it has spent': {
    given: [start(), refunds(5)],
    when: toolGives('paid'),
    then: { owes: [{ type: 'hold.request', spent: { nanos: '20000000' } }] },
  },
  'offer no tools in the last turn': {
    given: [start({ maxTurns: 2 }), refunds(5)],
    when: toolGives('paid'),
    then: { owes: [{ call: { withoutTools: true } }] },
  },
  'run no call whose result no turn could read': {
    given: start({ maxTurns: 1 }),
    when: refunds(5),
    then: { records: ['model.answered', 'run.ended'], owes: [failed('max_turns')] },
  },
  'run no call once its active time is spent': {
    given: start({ maxActiveSeconds: 10 }),
    when: modelAnswers({ calls: [callOf(['refund', { amount: 5 }])] }, { activeMs: 10_000 }),
    then: { owes: [failed('timeout')] },
  },
  'count work, and no waiting': {
    given: [start({ maxActiveSeconds: 10 }), refunds(5), wait(3_600_000)],
    when: toolGives('paid', { activeMs: 900 }),
    then: { owes: [{ call: { activeMsLeft: 9000 } }] },
  },
});

table('a run whose models are down', {
  'asks the rest of its chain under a new hold': {
    given: start(),
    when: unanswered('primary'),
    then: { records: ['model.failed', 'model.requested'], owes: [asksModels('fallback')] },
  },
  'holds nothing while it waits': {
    given: start(),
    when: outage,
    then: { records: ['model.failed', 'outage.waiting'], owes: [] },
  },
  'asks the whole chain again after its pause': {
    given: [start(), outage],
    when: tickAfter(1000),
    then: { records: ['model.requested'], owes: [asksModels('primary', 'fallback')] },
  },
  'asks a third time after two slips': {
    given: [start(), slip, tickAfter(1000)],
    when: slip,
    then: { records: ['model.failed', 'outage.waiting'] },
  },
  'pays for no fourth slip': {
    given: [start(), slip, tickAfter(1000), slip, tickAfter(2000)],
    when: slip,
    then: { owes: [failed('models_unavailable')] },
  },
  'fails once it has waited as long as it may': {
    given: [start({ waitForModelsSeconds: 60 }), outage, tickAfter(60_000)],
    when: outage,
    then: { owes: [failed('models_unavailable')] },
  },
  ...ignoring([start(), outage], {
    'an early tick': tickAfter(499),
    'an answer to the failed call': says('Done.'),
  }),
});

table('a paused run', {
  'asks for no hold': {
    given: pause(),
    when: start(),
    then: { records: ['run.started', 'pause.waiting'], owes: [] },
  },
  'waits when the router finds the pause': {
    given: [start(), pause()],
    when: modelEnds({ kind: 'paused' }),
    then: { records: ['model.failed', 'pause.waiting'], owes: [] },
  },
  'keeps an answer that was on its way': {
    given: [start(), pause()],
    when: says('Done.'),
    then: { owes: [completed('Done.')] },
  },
  'goes on when the pause is lifted': {
    given: [pause(), start(), unpause],
    when: tickAfter(1000),
    then: { records: ['model.requested'], owes: ['hold.request'] },
  },
  'is not held by the pause of another agent': {
    given: pause({ agent: 'other' }),
    when: start(),
    then: { owes: ['hold.request'] },
  },
  ...ignoring([pause(), start()], { 'a tick': tickAfter(1000) }),
});

table('a run whose prompt overflows', {
  'fails if nothing can be left out': {
    given: start(),
    when: overflow,
    then: { owes: [failed('context_overflow')] },
  },
  'asks for a summary of its oldest turns': {
    given: [start(), threeTurns],
    when: overflow,
    then: { records: ['model.failed', 'compaction.began', 'model.requested'] },
  },
  'goes on from that summary': {
    given: [start(), threeTurns, overflow],
    when: says('Two were paid.'),
    then: {
      records: ['model.consulted', 'compaction.ended', 'model.requested'],
      owes: [{ call: { cut: { summary: 'Two were paid.' } } }],
    },
  },
});
