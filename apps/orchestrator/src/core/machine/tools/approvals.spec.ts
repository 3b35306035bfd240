import { ignoring, tickAfter } from '@belay/durable/tables';
import {
  approvalExpires,
  approves,
  callFails,
  failed,
  OVER_500,
  personDecides,
} from '../table-steps.mjs';
import { refunds, rejects, runsRefund, start, stray, table, toolEnds } from '../table-steps.mjs';
import { toolGives } from '../table-steps.mjs';

const gated = start({ policy: [OVER_500] });
const asking = [gated, refunds(900)];
const REQUEST = { type: 'approval.request', subject: { arguments: { amount: 900 } } };
const NEW_RULE = { id: 'n', source: 'tenant', rule: 'new', reason: 'New.', expiresInSeconds: 60 };
const refused = (code) => ({
  records: ['approval.closed', callFails(code), 'model.requested'],
  owes: ['hold.request'],
});

table('a call that the policy stops', {
  'goes to a person, and to no worker': {
    given: gated,
    when: refunds(900),
    then: { records: ['model.answered', 'approval.requested'], owes: [REQUEST] },
  },
  'does not hold up a call that may run': {
    given: gated,
    when: refunds(900, 5),
    then: { owes: [REQUEST, runsRefund(5)] },
  },
  'runs once it is approved': {
    given: asking,
    when: approves,
    then: { records: ['approval.closed', 'tool.requested'], owes: [runsRefund(900)] },
  },
  'runs as a person has changed it': {
    given: asking,
    when: personDecides({ decision: 'modify', arguments: { amount: 400 } }),
    then: { owes: [runsRefund(400)] },
  },
  'does not run on an approval of other arguments': {
    given: asking,
    when: personDecides({ decision: 'approve' }, { digest: 'of other arguments' }),
    then: refused('denied'),
  },
  'does not run once it is rejected': { given: asking, when: rejects, then: refused('rejected') },
  'does not run after silence': {
    given: asking,
    when: approvalExpires,
    then: refused('approval_expired'),
  },
  ...ignoring(asking, {
    "another call's approval": stray(approves),
    'a result that no worker was asked for': (scene) => ({
      type: 'tool.finished',
      id: scene.last('approval.request').callId,
      outcome: { kind: 'succeeded', result: 'paid' },
    }),
    'a day of silence': tickAfter(86_400_000),
  }),
});

table('a call that was approved', {
  'meets both rules if a new one sends it back': {
    given: [asking, approves],
    when: toolEnds({ kind: 'needs_approval', by: [NEW_RULE] }),
    then: { owes: [{ subject: { requirements: [{ source: 'agent' }, NEW_RULE] } }] },
  },
  'lends its approval to no later call': {
    given: [asking, approves, toolGives('paid')],
    when: refunds(901),
    then: { owes: ['approval.request'] },
  },
  ...ignoring([asking, approves], { 'a later rejection': rejects }),
});

table('a call that was rejected', {
  'is put to nobody again': {
    given: [asking, rejects],
    when: refunds(900),
    then: { records: ['model.answered', callFails('rejected'), 'model.requested'] },
  },
  'fails the run if the model keeps at it': {
    given: [asking, rejects, refunds(900), refunds(900)],
    when: refunds(900),
    then: { owes: [failed('rejection_ignored')] },
  },
  ...ignoring([asking, rejects], { 'a later approval': approves }),
});
