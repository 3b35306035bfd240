import { ignoring, tickAfter } from '@belay/durable/tables';
import {
  approves,
  callFails,
  failed,
  proposes,
  refunds,
  replyTo,
  runsRefund,
} from '../table-steps.mjs';
import { says, start, stray, table, toolEnds, toolGives, toolNotes } from '../table-steps.mjs';

const calling = [start(), refunds(5)];
const refused = (code) => ({
  records: ['model.answered', callFails(code), 'model.requested'],
  owes: ['hold.request'],
});
const limited = [start({ limits: [{ tool: 'refund', sum: 'args.amount', max: 100 }] }), refunds(5)];
const ofLimit = { via: 'limit.request' };
const RULE = { id: 'r', source: 'limit', rule: 'daily', reason: 'Over.', expiresInSeconds: 60 };

table('a call that a model proposes', {
  'goes to tool-runner': {
    given: start({}, { user: 'bob' }),
    when: refunds(5),
    then: {
      records: ['model.answered', 'tool.requested'],
      owes: [
        { type: 'tool.run', job: { agent: 'support', user: 'bob', arguments: { amount: 5 } } },
      ],
    },
  },
  'runs beside the others of its turn': {
    given: start(),
    when: refunds(5, 6),
    then: { owes: [runsRefund(5), runsRefund(6)] },
  },
  'is refused if there is no such tool': {
    given: start(),
    when: proposes(['steal', {}]),
    then: refused('unknown_tool'),
  },
  "is refused if it does not meet the tool's schema": {
    given: start(),
    when: refunds('all'),
    then: refused('invalid_arguments'),
  },
  'is refused if the policy denies it': {
    given: start({ policy: [{ tool: 'refund', action: 'deny' }] }),
    when: refunds(5),
    then: refused('denied'),
  },
  'runs although another of its turn is refused': {
    given: start(),
    when: refunds('all', 6),
    then: { owes: [runsRefund(6)] },
  },
  "carries its run's terms to a delegate": {
    given: start({ delegates: ['clerk'], budget: { usd: '2' } }),
    when: proposes(['clerk', { input: 'Pay.' }]),
    then: { owes: [{ job: { child: { agent: 'clerk', bonds: [{ cap: { usd: '2.00' } }] } } }] },
  },
  'starts no more children than its team may have': {
    given: start({ delegates: ['clerk'], team: { maxChildren: 1 } }),
    when: proposes(['clerk', { input: 'One.' }], ['clerk', { input: 'Two.' }]),
    then: { records: ['model.answered', 'tool.requested', callFails('limit_exceeded')] },
  },
});

table('a run that waits for a tool', {
  'asks the model again with the result': {
    given: calling,
    when: toolGives('paid'),
    then: {
      records: [{ type: 'tool.finished', result: 'paid' }, 'model.requested'],
      owes: ['hold.request'],
    },
  },
  'tells the model of a failure': {
    given: calling,
    when: toolEnds({ kind: 'failed', message: 'No such order.' }),
    then: { records: [callFails('tool_failed'), 'model.requested'] },
  },
  'waits for the rest of the turn': {
    given: [start(), refunds(5, 6)],
    when: toolGives('paid', { amount: 6 }),
    then: { records: ['tool.finished'], owes: [runsRefund(5)] },
  },
  'asks the model after the last result, in any order': {
    given: [start(), refunds(5, 6), toolGives('paid', { amount: 6 })],
    when: toolGives('paid', { amount: 5 }),
    then: { owes: ['hold.request'] },
  },
  'keeps waiting while an operator is asked': {
    given: calling,
    when: toolNotes(1, 'outcome_unknown'),
    then: { records: ['tool.noticed'], owes: [runsRefund(5)] },
  },
  'withdraws the call when its time is up': {
    given: calling,
    when: toolNotes(1, 'out_of_time'),
    then: { records: ['tool.noticed', 'run.stopping'], owes: ['tool.withdraw'] },
  },
  'then records the result, and fails': {
    given: [calling, toolNotes(1, 'out_of_time')],
    when: toolGives('paid'),
    then: { records: ['tool.finished', 'run.ended'], owes: [failed('timeout')] },
  },
  ...ignoring([calling, toolNotes(2, 'unpaused')], {
    'an older notice': toolNotes(1, 'paused'),
    "another call's notice": stray(toolNotes(3, 'paused')),
    "another call's result": stray(toolGives('paid')),
    'a second answer of the model': says('Done.'),
    'a tick': tickAfter(60_000),
  }),
});

table('a run that has its result', {
  ...ignoring([calling, toolGives('paid')], {
    'another result': toolGives('paid again'),
    'a late notice': toolNotes(1, 'out_of_time'),
  }),
});

table('a call under a limit', {
  'goes by way of the ledger': {
    when: limited,
    then: { owes: [{ type: 'limit.request', asks: [{ amount: '5000000000' }] }] },
  },
  'is asked for again when the ledger is ready': {
    given: limited,
    when: replyTo('limit.request', { type: 'hold.ready', number: 1 }),
    then: { records: [], replies: ['limit.request'] },
  },
  'is refused to the model past the limit': {
    given: limited,
    when: toolEnds({ kind: 'refused', code: 'limit_exceeded', rule: 'r', message: 'No.' }, ofLimit),
    then: { records: [callFails('limit_exceeded'), 'model.requested'] },
  },
  'goes to a person if the limit says so': {
    given: limited,
    when: toolEnds({ kind: 'needs_approval', by: [RULE] }, ofLimit),
    then: { records: ['approval.requested'], owes: [{ subject: { requirements: [RULE] } }] },
  },
  'is still counted once that person agrees': {
    given: [limited, toolEnds({ kind: 'needs_approval', by: [RULE] }, ofLimit)],
    when: approves,
    then: { owes: [{ type: 'limit.request', job: { approved: [RULE] } }] },
  },
});
