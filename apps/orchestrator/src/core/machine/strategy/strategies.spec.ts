import { ignoring } from '@belay/durable/tables';
import {
  callFails,
  cancel,
  CANCELLED,
  completed,
  failed,
  judged,
  OVER_500,
} from '../table-steps.mjs';
import { passes, proposes, replyTo, runsRefund, says, start, stray } from '../table-steps.mjs';
import { table, toolGives } from '../table-steps.mjs';

const coding = [
  start({ strategy: 'code-act', policy: [OVER_500], code: { maxCalls: 1 } }),
  proposes(['belay_run_code', { code: 'await tools.refund({ amount: 5 })' }]),
];
const codeStops = (stop) =>
  replyTo('code.run', { type: 'code.stopped', stop, logs: '', activeMs: 10 });
const codeRefunds = (...amounts) =>
  codeStops({
    kind: 'calls',
    calls: amounts.map((amount) => ({ tool: 'refund', arguments: { amount } })),
  });

const drafted = [start({ strategy: 'reflexion', critique: { maxRetries: 1 } }), says('Draft.')];
const critic = (verdict) => [says('A critique.'), passes({ verdict, critique: 'Be kind.' })];

const workflow = start({
  models: [],
  steps: [{ id: 'pay', tool: 'refund', arguments: { amount: 5 } }],
});

table("a model's code", {
  'goes to the sandbox': {
    when: coding,
    then: {
      records: ['model.answered', 'code.began'],
      owes: [{ type: 'code.run', tools: ['refund'] }],
    },
  },
  'has its calls judged before they run': {
    given: coding,
    when: codeRefunds(5),
    then: { records: ['code.stopped'], owes: ['calls.judge'] },
  },
  'runs a call that passes': {
    given: [coding, codeRefunds(5)],
    when: judged,
    then: { records: ['tool.requested'], owes: [runsRefund(5)] },
  },
  'waits for a person as the model would': {
    given: [coding, codeRefunds(900)],
    when: judged,
    then: { owes: ['approval.request'] },
  },
  'runs again with the results so far': {
    given: [coding, codeRefunds(5), judged],
    when: toolGives('paid'),
    then: {
      records: ['tool.finished', 'code.resumed'],
      owes: [{ type: 'code.run', told: { rounds: [{ outcomes: [{ result: 'paid' }] }] } }],
    },
  },
  'makes no more calls than it may': {
    given: coding,
    when: codeRefunds(5, 6),
    then: { records: ['code.stopped', callFails('tool_failed'), 'model.requested'] },
  },
  "gives the run's output by returning it": {
    given: coding,
    when: codeStops({ kind: 'returned', value: 42 }),
    then: { owes: [completed(42)] },
  },
  'goes back to the model when it throws': {
    given: coding,
    when: codeStops({ kind: 'failed', message: 'x is not defined' }),
    then: { records: ['code.stopped', callFails('tool_failed'), 'model.requested'] },
  },
  'makes no call after a cancel': {
    given: [coding, codeRefunds(5)],
    when: cancel,
    then: { owes: [CANCELLED] },
  },
  ...ignoring(coding, { 'the stop of other code': stray(codeRefunds(5)) }),
});

table('an answer under reflexion', {
  'goes to a critic first': {
    when: drafted,
    then: { owes: [{ call: { aside: { say: expect.stringMatching(/^Review/) } } }] },
  },
  'leaves once the critic passes it': {
    given: drafted,
    when: critic('pass'),
    then: { records: ['opinion.read', 'run.ended'], owes: [completed('Draft.')] },
  },
  'is asked for again if the critic fails it': {
    given: drafted,
    when: critic('fail'),
    then: { records: ['opinion.read', { isRetry: true }, 'model.requested'] },
  },
  'never leaves if no retry passes': {
    given: [drafted, critic('fail'), says('Second draft.')],
    when: critic('fail'),
    then: { owes: [failed('critique_failed')] },
  },
});

table('a workflow', {
  'has its first step judged, and asks no model': {
    when: workflow,
    then: { records: ['run.started', 'strategy.moved'], owes: ['calls.judge'] },
  },
  'runs the step that passes': { given: workflow, when: judged, then: { owes: [runsRefund(5)] } },
  'completes with its last result': {
    given: [workflow, judged],
    when: toolGives('paid'),
    then: { owes: [completed('paid')] },
  },
});
