import { ignoring, wait } from '@belay/durable/tables';
import { call, finished, lapse, table, triesFallback, withdraw } from './steps.mjs';

const LOST = finished({
  topic: 'runs',
  yieldsTo: 'model.finished/model_1/',
  outcome: { kind: 'interrupted' },
  attempts: [{ result: 'lost' }],
  charge: { model: 'primary', nanos: '300000000', estimated: true, purpose: 'failure' },
  hold: { grant: 7 },
});

table('a model call that lapses', {
  'is charged the worst case of its model': {
    given: call(),
    when: lapse,
    then: { records: ['interrupted'], owes: [LOST] },
  },
  'is charged although it was withdrawn': {
    given: [call(), withdraw],
    when: lapse,
    then: { owes: [LOST] },
  },
  'is charged for the model that it had moved on to': {
    given: [call(), triesFallback],
    when: lapse,
    then: {
      owes: [
        finished({
          attempts: [
            { model: 'primary', result: 'unavailable' },
            { model: 'fallback', result: 'lost' },
          ],
          charge: { model: 'fallback', nanos: '600000000' },
        }),
      ],
    },
  },
  'costs nothing if it only waited in a queue': {
    given: call({ isQueued: true }),
    when: lapse,
    then: { owes: [finished({ attempts: [], charge: null, activeMs: 0, hold: { grant: 7 } })] },
  },
  'costs nothing if it waited for the next model': {
    given: [call(), { ...triesFallback, charge: null }],
    when: lapse,
    then: { owes: [finished({ charge: null })] },
  },
  'counts as work up to when its owner was last heard of': {
    given: [call(), wait(6000)],
    when: lapse,
    then: { owes: [finished({ activeMs: 6000 })] },
  },
  'counts as a second of work at least': {
    given: call(),
    when: lapse,
    then: { owes: [finished({ activeMs: 1000 })] },
  },
  'hands its lease to the run': {
    given: call({}, { lease: { tokens: 900, nanos: '1800000000' } }),
    when: lapse,
    then: { owes: [finished({ hold: { grant: 7, lease: { tokens: 900, nanos: '1800000000' } } })] },
  },
  'answers the knowledge service if it is an embedding': {
    given: call({ id: 'embedding_1' }),
    when: lapse,
    then: { owes: [finished({ topic: 'knowledge' })] },
  },
  'is not made again by a repeat of its grant': {
    given: [call(), lapse],
    when: call({ owner: 'two' }),
    then: { records: [], replies: [LOST] },
  },
  ...ignoring([call(), lapse], { 'a late move to the next model': triesFallback }),
});
