import { ignoring, tickAfter } from '@belay/durable/tables';
import { approvalIsWithdrawn, approves, callFails, cancel, CANCELLED } from './table-steps.mjs';
import { modelEnds, OVER_500, pause, refunds, says, start, table } from './table-steps.mjs';
import { toolEnds, toolGives, toolNotes } from './table-steps.mjs';

const calling = [start(), refunds(5)];
const asking = [start({ policy: [OVER_500] }), refunds(900)];
const AT_ONCE = { records: ['run.ended'], owes: [CANCELLED], dueIn: null };

table('a run that is cancelled in a model call', {
  'withdraws it, and waits to learn its cost': {
    given: start(),
    when: cancel,
    then: { records: ['run.stopping'], owes: ['model.withdraw'] },
  },
  'ends when the router reports': {
    given: [start(), cancel],
    when: modelEnds({ kind: 'interrupted' }),
    then: { records: ['model.failed', 'run.ended'], owes: [CANCELLED] },
  },
  'pays for an answer that came first, and runs none of its calls': {
    given: [start(), cancel],
    when: refunds(5),
    then: {
      records: ['model.answered', 'run.ended'],
      owes: [{ ...CANCELLED, usage: { costUsd: '0.02' } }],
    },
  },
  'does not complete with that answer': {
    given: [start(), cancel],
    when: says('Done.'),
    then: { owes: [CANCELLED] },
  },
  ...ignoring([start(), cancel], { 'its start again': start(), 'a tick': tickAfter(60_000) }),
});

table('a run that is cancelled in a tool call', {
  'withdraws each open call': {
    given: [start(), refunds(5, 6)],
    when: cancel,
    then: { records: ['run.stopping'], owes: ['tool.withdraw', 'tool.withdraw'] },
  },
  'waits for the last of them': {
    given: [start(), refunds(5, 6), cancel],
    when: toolEnds({ kind: 'withdrawn' }),
    then: { records: [callFails('withdrawn')], owes: ['tool.withdraw'] },
  },
  'records a result that came first, and asks no model': {
    given: [calling, cancel],
    when: toolGives('paid'),
    then: { records: [{ type: 'tool.finished', result: 'paid' }, 'run.ended'], owes: [CANCELLED] },
  },
  'records that a call may have run': {
    given: [calling, cancel],
    when: toolEnds({ kind: 'unknown' }),
    then: { records: [callFails('outcome_unknown'), 'run.ended'], owes: [CANCELLED] },
  },
  'asks nobody about a call that comes back for approval': {
    given: [calling, cancel],
    when: toolEnds({ kind: 'needs_approval', by: [] }),
    then: { records: [callFails('withdrawn'), 'run.ended'] },
  },
  'stays cancelled when its time runs out too': {
    given: [calling, cancel, toolNotes(1, 'out_of_time')],
    when: toolGives('paid'),
    then: { owes: [CANCELLED] },
  },
});

table('a run that is cancelled while a person is asked', {
  'withdraws the approval': {
    given: asking,
    when: cancel,
    then: { records: ['run.stopping'], owes: ['approval.withdraw'] },
  },
  'ends when that is closed': {
    given: [asking, cancel],
    when: approvalIsWithdrawn,
    then: { owes: [CANCELLED] },
  },
  'does not run a call that was approved first': {
    given: [asking, cancel],
    when: approves,
    then: { records: ['approval.closed', callFails('withdrawn'), 'run.ended'], owes: [CANCELLED] },
  },
});

table('a run ends at once if it is cancelled', {
  'in a pause': { given: [pause(), start()], when: cancel, then: AT_ONCE },
  'in an outage': {
    given: [
      start({ models: ['only'] }),
      modelEnds({ kind: 'unanswered' }, { attempts: [{ model: 'only', result: 'unavailable' }] }),
    ],
    when: cancel,
    then: AT_ONCE,
  },
  'in the check of a contract': {
    given: start({ input: { schema: { type: 'string' } } }),
    when: cancel,
    then: AT_ONCE,
  },
});
