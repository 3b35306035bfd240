import { ignoring } from '@belay/durable/tables';
import { approves, CANCELLED, completed, OVER_500, refunds } from '../table-steps.mjs';
import { runsRefund, says, start, table, toolGives } from '../table-steps.mjs';

const MEMORY = {
  history: { hash: 'chapter', tokenBound: 100, turns: 1, isMasked: false },
  spent: { inputTokens: 0, outputTokens: 0, nanos: '0' },
  vault: {},
  excerpts: {},
};
const granted = (number, more) => ({
  type: 'thread.granted',
  number,
  memory: { ...MEMORY, ...more },
});
const wanted = (number, interrupter) => ({ type: 'thread.wanted', number, interrupter });
const onThread = (isChat, agent) => [
  start(
    { policy: [OVER_500], ...agent },
    { user: 'ann', thread: { id: 'chat', whenBusy: 'queue', isChat } },
  ),
  granted(4),
];
const withStaff = [onThread(true), refunds(900)];
const aside = [withStaff, wanted(4)];
const back = [aside, approves, toolGives('paid')];
const STEPS_ASIDE = { type: 'thread.leave', number: 4, aside: { nth: 0 } };

table("a chat's run whose thread is wanted", {
  'steps aside while staff decide': {
    given: withStaff,
    when: wanted(4),
    then: { records: ['thread.wanted', 'thread.left'], owes: [STEPS_ASIDE, 'approval.request'] },
  },
  'is not interrupted while staff decide': {
    given: withStaff,
    when: wanted(4, 'next'),
    then: { records: ['thread.wanted', 'thread.left'] },
  },
  'steps aside once it comes to wait': {
    given: [onThread(true), wanted(4)],
    when: refunds(900),
    then: { records: ['model.answered', 'approval.requested', 'thread.left'] },
  },
  'keeps the thread if it has a state': {
    given: [onThread(true, { state: { initial: {} } }), refunds(900)],
    when: wanted(4),
    then: { records: ['thread.wanted'] },
  },
  'takes back a confirmation': {
    given: [onThread(true, { policy: [{ tool: 'refund', action: 'confirm' }] }), refunds(5)],
    when: wanted(4),
    then: { owes: [CANCELLED, 'thread.leave'] },
  },
  ...ignoring(withStaff, { 'a wish for another turn': wanted(3) }),
});

table('a run that is aside', {
  'pays without the thread': {
    given: aside,
    when: approves,
    then: { owes: [STEPS_ASIDE, runsRefund(900)] },
  },
  'joins again before it asks the model': {
    given: [aside, approves],
    when: toolGives('paid'),
    then: { owes: [STEPS_ASIDE, { type: 'thread.join', nth: 1 }] },
  },
  'goes on from what was said meanwhile': {
    given: back,
    when: granted(6, { history: { ...MEMORY.history, hash: 'later' } }),
    then: { owes: [{ call: { history: { hash: 'later' } } }] },
  },
  'adds only what the thread has not counted': {
    given: [back, granted(6, { spent: { inputTokens: 20, outputTokens: 5, nanos: '20000000' } })],
    when: says('Paid.'),
    then: { owes: [completed('Paid.'), { number: 6, memory: { spent: { nanos: '40000000' } } }] },
  },
  ...ignoring(back, { 'its old turn': granted(4) }),
});

table('any other run whose thread is wanted', {
  'is stopped by one that interrupts': {
    given: [onThread(), refunds(900)],
    when: wanted(4, 'next'),
    then: { records: ['run.stopping'] },
  },
  ...ignoring([onThread(), refunds(900)], { 'a message that would pass it': wanted(4) }),
});
