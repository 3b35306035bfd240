import { ignoring, tickAfter } from '@belay/durable/tables';
import { ANN, callFails, cancel, CANCELLED, OVER_500, personDecides } from '../table-steps.mjs';
import { approves, refunds, runsRefund, start, table } from '../table-steps.mjs';

const CONFIRM = { tool: 'refund', action: 'confirm', expiresInSeconds: 60 };
const USER = { name: 'ann', via: 'user' };
const under = (...policy) => start({ policy }, { user: 'ann' });
const asking = [under(CONFIRM), refunds(40)];
const askingBoth = [under(OVER_500, CONFIRM), refunds(900)];
const answers =
  (answer, by = USER) =>
  ({ recorded }) => {
    const questionId = recorded.findLast(({ type }) => type === 'approval.requested').approvalId;
    return { type: 'answer', questionId, answer, by, mark: `${questionId} ${answer}` };
  };
const refused = (code) => ({ records: ['approval.closed', callFails(code), 'model.requested'] });

table('a call that its user must confirm', {
  'goes to no inbox and no worker': {
    given: under(CONFIRM),
    when: refunds(40),
    then: { owes: [], dueIn: 60_000 },
  },
  'is denied in a run with no user': {
    given: start({ policy: [CONFIRM] }),
    when: refunds(40),
    then: { records: ['model.answered', callFails('denied'), 'model.requested'] },
  },
  'runs once it is confirmed': {
    given: asking,
    when: answers(true),
    then: { owes: [runsRefund(40)] },
  },
  'does not run once it is declined': {
    given: asking,
    when: answers(false),
    then: refused('rejected'),
  },
  'does not run after silence': {
    given: asking,
    when: tickAfter(60_000),
    then: refused('approval_expired'),
  },
  "is not a namesake's key to confirm": {
    given: asking,
    when: answers(true, ANN),
    then: { refuses: 'forbidden' },
  },
  "is not another user's to confirm": {
    given: asking,
    when: answers(true, { ...USER, name: 'bob' }),
    then: { refuses: 'forbidden' },
  },
  'ends with its run': { given: asking, when: cancel, then: { owes: [CANCELLED] } },
  ...ignoring(asking, { 'a shorter silence': tickAfter(59_000) }),
});

table('a call that needs its user and staff', {
  'goes to staff once it is confirmed': {
    given: askingBoth,
    when: answers(true),
    then: { owes: ['approval.request'] },
  },
  'runs once both agree': {
    given: [askingBoth, answers(true)],
    when: approves,
    then: { owes: [runsRefund(900)] },
  },
  'goes back to its user if staff change it': {
    given: [askingBoth, answers(true)],
    when: personDecides({ decision: 'modify', arguments: { amount: 800 } }),
    then: {
      records: ['approval.closed', { type: 'approval.requested', arguments: { amount: 800 } }],
      owes: [],
    },
  },
});
