import { ignoring, tickAfter } from '@belay/durable/tables';
import {
  ANN,
  callFails,
  cancel,
  CANCELLED,
  proposes,
  says,
  start,
  table,
} from '../table-steps.mjs';

const patient = start({ waits: { ask: true, sleep: true, events: ['paid'], maxSeconds: 3600 } });
const asking = [patient, proposes(['belay_ask_user', { question: 'Which order?' }])];
const sleeping = [patient, proposes(['belay_sleep', { seconds: 600 }])];
const waitsForPaid = proposes(['belay_wait_for_event', { name: 'paid', timeoutSeconds: 60 }]);

const answer = (text, mark) => (scene) => {
  const { questionId } = scene.recorded.findLast(({ type }) => type === 'wait.began');
  return { type: 'answer', questionId, answer: text, mark, by: ANN };
};
const event = (name, mark = name) => ({ type: 'event', name, data: { id: 7 }, mark, by: ANN });
const goesOnWith = (result) => [{ type: 'tool.finished', result }, 'model.requested'];

table('a run that asks its user', {
  'owes nothing until the deadline': {
    when: asking,
    then: { records: ['model.answered', 'wait.began'], owes: [], dueIn: 3_600_000 },
  },
  'gives the model the answer': {
    given: asking,
    when: answer('A-1', 'first'),
    then: { records: goesOnWith('A-1'), owes: ['hold.request'] },
  },
  'refuses a second answer': {
    given: [asking, answer('A-1', 'first')],
    when: answer('B-2', 'second'),
    then: { refuses: 'conflict' },
  },
  'refuses the answer to a question that it did not ask': {
    given: asking,
    when: { type: 'answer', questionId: 'other', answer: 'A-1', by: ANN },
    then: { refuses: 'conflict' },
  },
  'tells the model when nobody answers': {
    given: asking,
    when: tickAfter(3_600_000),
    then: { records: [callFails('wait_expired'), 'model.requested'] },
  },
  'ends at once when it is cancelled': {
    given: asking,
    when: cancel,
    then: { records: ['run.stopping', callFails('withdrawn'), 'run.ended'], owes: [CANCELLED] },
  },
  'still knows its answer after its end': {
    given: [asking, answer('A-1', 'first'), says('Done.')],
    when: answer('A-1', 'first'),
    then: { records: [] },
  },
});

table('a run that sleeps', {
  'is due at the end of its sleep': { when: sleeping, then: { owes: [], dueIn: 600_000 } },
  'then tells the model the time': {
    given: sleeping,
    when: tickAfter(600_000),
    then: { records: goesOnWith({ now: '2026-01-05T09:10:00.000Z' }) },
  },
  ...ignoring(sleeping, { 'an early tick': tickAfter(599_999) }),
});

table('an outside event', {
  'ends the wait for it': {
    given: [patient, waitsForPaid],
    when: event('paid'),
    then: { records: ['event.received', ...goesOnWith({ id: 7 })] },
  },
  'ends no wait for another': {
    given: [patient, waitsForPaid],
    when: event('shipped'),
    then: { records: ['event.received'], owes: [], dueIn: 60_000 },
  },
  'is kept if it comes early': {
    given: [patient, event('paid')],
    when: waitsForPaid,
    then: { records: ['model.answered', 'wait.began', ...goesOnWith({ id: 7 })] },
  },
  'ends one wait only': {
    given: [patient, event('paid'), waitsForPaid],
    when: waitsForPaid,
    then: { records: ['model.answered', 'wait.began'] },
  },
  'may fail to come': {
    given: [patient, waitsForPaid],
    when: tickAfter(60_000),
    then: { records: [callFails('wait_expired'), 'model.requested'] },
  },
  'is refused by a run that keeps 100': {
    given: [patient, Array.from({ length: 100 }, (_, i) => event('paid', `early ${i}`))],
    when: event('paid'),
    then: { refuses: 'too_many_requests' },
  },
  'is refused by a run that is stopping': {
    given: [patient, cancel],
    when: event('paid'),
    then: { refuses: 'conflict' },
  },
  'is refused by a run that has ended': {
    given: [patient, says('Done.')],
    when: event('paid'),
    then: { refuses: 'conflict' },
  },
});
