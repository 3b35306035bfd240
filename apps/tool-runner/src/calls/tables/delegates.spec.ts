import { ignoring, tickAfter } from '@belay/durable/tables';
import { childReports, claim, finished, knowledgeReports, notice, operator } from './steps.mjs';
import { PAID, pause, QUESTION, rule, run, settle, table, unpause, withdraw } from './steps.mjs';

const delegate = run({ tool: 'clerk', child: { agent: 'clerk', bonds: [], maxDepth: 3 } });
const search = run({ tool: 'search', knowledge: { limit: 5 } });
const STARTED = ['child.start', notice('child')];
const waits = [{ kind: 'approval' }];
const EFFECT = { tool: 'refund', source: { runId: 'child', seq: 5 } };
const succeeds = childReports(9, { outcome: { kind: 'succeeded', result: 'paid' } });
const endsInDoubt = childReports(9, { outcome: { kind: 'unknown' }, work: { effects: [EFFECT] } });

table('the call of a delegate', {
  'starts a child, which needs no lease': {
    when: delegate,
    then: { records: ['delegated'], owes: STARTED, replies: STARTED, dueIn: null },
  },
  'starts none in a pause': {
    given: pause(),
    when: delegate,
    then: { records: ['paused'], owes: [notice('paused')] },
  },
  'starts it when the pause is lifted': {
    given: [pause(), delegate, unpause],
    when: tickAfter(1000),
    then: { records: ['delegated'], owes: STARTED },
  },
  'starts none against a tenant rule': {
    given: rule('deny'),
    when: delegate,
    then: { records: ['closed'], owes: [finished('refused')] },
  },
  'tells the run what the child waits for': {
    given: delegate,
    when: childReports(3, { waits }),
    then: { owes: ['child.start', notice('child', { waits })] },
  },
  "gives the run the child's answer and its spend": {
    given: delegate,
    when: succeeds,
    then: { records: ['closed'], owes: [{ ...PAID, child: { spent: { nanos: '5' } } }] },
  },
  'cancels the child when it is withdrawn, and waits for it': {
    given: delegate,
    when: withdraw,
    then: { records: ['delegated'], owes: ['child.cancel', 'tool.notice'] },
  },
  'ends when the cancelled child does': {
    given: [delegate, withdraw],
    when: childReports(9, { outcome: { kind: 'withdrawn' } }),
    then: { records: ['closed'], owes: [finished('withdrawn')] },
  },
  'goes to an operator when the child ends in doubt': {
    given: delegate,
    when: endsInDoubt,
    then: { records: ['unknown'], owes: QUESTION },
  },
  'tells a second child what the first has done': {
    given: [delegate, endsInDoubt],
    when: operator('retry'),
    then: { owes: [{ type: 'child.start', job: { child: { effects: [EFFECT] } } }, 'tool.notice'] },
  },
  'counts the spend of both children': {
    given: [delegate, endsInDoubt, operator('retry')],
    when: succeeds,
    then: { owes: [{ ...PAID, child: { spent: { nanos: '10' } } }] },
  },
  ...ignoring([delegate, childReports(3, { waits })], {
    'an older report': childReports(2),
    "another run's report": childReports(4, { work: { runId: 'other' } }),
    "a worker's claim": claim(),
    "a worker's result": settle(),
    'a tick': tickAfter(86_400_000),
  }),
});

table('a call of the knowledge service', {
  'is passed on, with no lease': {
    when: search,
    then: { records: ['referred'], owes: ['knowledge.call'], dueIn: null },
  },
  'is not passed on against a tenant rule': {
    given: rule('deny'),
    when: search,
    then: { records: ['closed'], owes: [finished('refused')] },
  },
  'gives the run the result and its cost': {
    given: search,
    when: knowledgeReports,
    then: { owes: [finished({ result: 'found' }, { spent: { nanos: '5' } })] },
  },
  'ends as unknown when it is withdrawn': {
    given: search,
    when: withdraw,
    then: { records: ['closed'], owes: [finished('unknown')] },
  },
  ...ignoring(search, { "a worker's claim": claim(), "a worker's result": settle() }),
});
