import { hash } from 'node:crypto';
import { ignoring, tickAfter, wait } from '@belay/durable/tables';
import { ANN, cancel, CANCELLED, completed, failed, judged, OVER_500 } from '../table-steps.mjs';
import { replyTo, runsRefund, start, stray, table, toolEnds, toolGives } from '../table-steps.mjs';

const begins = start({ models: [], body: { tool: 'body', stepTool: 'step' }, policy: [OVER_500] });
const isBody = ({ job }) => job.tool === 'body';
const bodyEnds = (outcome) =>
  replyTo('tool.run', { type: 'tool.finished', outcome, activeMs: 9 }, isBody);
const stops = (result) => bodyEnds({ kind: 'succeeded', result: { steps: [], ...result } });
const proposes = (...amounts) =>
  stops({
    steps: amounts.map((amount) => ({ tool: 'refund', arguments: { amount }, mark: `${amount}` })),
  });
const told = (...rounds) => ({
  type: 'tool.run',
  job: { tool: 'body', replay: { recent: rounds } },
});
const paying = [begins, proposes(1, 2, 900), judged];
const paidOne = [paying, toolGives('one', { amount: 1 })];
const NEXT = { steps: [{ tool: 'refund', arguments: { amount: 3 }, mark: '3' }] };
const heard = (result) => hash('sha256', JSON.stringify([{ step: 0, result }]));
const runsAhead = (changes) =>
  toolEnds({
    kind: 'succeeded',
    result: 'one',
    ahead: { count: 1, at: 0.5, heard: heard('one'), stop: NEXT, ...changes },
  });
const withOneOpen = [begins, proposes(1), judged];
const isAsked = { records: ['tool.finished', 'body.resumed'] };

table("an async workflow's body", {
  'is given its input': {
    when: begins,
    then: { records: ['run.started', 'body.resumed'], owes: [told({ input: 'Refund me.' })] },
  },
  'has its steps judged, and is with no worker meanwhile': {
    given: [begins, proposes(1, 2, 900)],
    when: judged,
    then: { owes: [runsRefund(1), runsRefund(2), 'approval.request'] },
  },
  'is told of a step while others are open': {
    given: paying,
    when: toolGives('one', { amount: 1 }),
    then: {
      owes: [
        runsRefund(2),
        'approval.request',
        told({}, { marks: ['1', '2', '900'], outcomes: [{ step: 0, result: 'one' }] }),
      ],
    },
  },
  'is told of no more until it has stopped': {
    given: paidOne,
    when: toolGives('two', { amount: 2 }),
    then: { records: ['tool.finished'] },
  },
  'goes on from a round that its worker has told it': {
    given: [withOneOpen, runsAhead()],
    when: judged,
    then: { owes: [runsRefund(3)] },
  },
  'is asked if its worker has told it another result': {
    given: withOneOpen,
    when: runsAhead({ heard: heard('two') }),
    then: isAsked,
  },
  'is asked if its worker has counted other rounds': {
    given: withOneOpen,
    when: runsAhead({ count: 2 }),
    then: isAsked,
  },
  'takes no step that its worker ran ahead to, after a cancel': {
    given: [withOneOpen, cancel],
    when: runsAhead(),
    then: { owes: [CANCELLED] },
  },
  'leaves a worker its call when it ends, and takes back an approval': {
    given: paidOne,
    when: stops({ ending: { output: 'done' } }),
    then: { owes: [runsRefund(2), 'approval.withdraw'] },
  },
  'completes its run': {
    given: begins,
    when: stops({ ending: { output: 7 } }),
    then: { owes: [completed(7)] },
  },
  'fails its run': {
    given: begins,
    when: stops({ ending: { failure: { message: 'No.' } } }),
    then: { owes: [failed('step_failed')] },
  },
  'fails its run if it waits for nothing': {
    given: begins,
    when: stops(),
    then: { owes: [failed('step_failed')] },
  },
  'fails its run if a worker answers something else': {
    given: begins,
    when: bodyEnds({ kind: 'succeeded', result: 'ok' }),
    then: { owes: [failed('step_failed')] },
  },
  'is withdrawn by a cancel': { given: begins, when: cancel, then: { owes: ['tool.withdraw'] } },
  'takes no step after a cancel': {
    given: [begins, cancel],
    when: proposes(1),
    then: { owes: [CANCELLED] },
  },
  ...ignoring(begins, { 'a stop that it was not asked for': stray(proposes(1)) }),
});

const waitFor = (name, more) => ({
  tool: 'belay_wait_for_event',
  arguments: { name, ...more },
  mark: name,
});
const refundOf = (amount) => ({ tool: 'refund', arguments: { amount }, mark: `${amount}` });
const sends = (name) => ({ type: 'event', name, data: name, mark: name, by: ANN });
const waiting = [
  begins,
  stops({ steps: [waitFor('a'), waitFor('b', { timeoutSeconds: 1 })] }),
  judged,
];
const gets = (result) => ({ type: 'tool.finished', result });

table("a body's events", {
  'are held back while it has news to hear': {
    given: [waiting, sends('a')],
    when: sends('b'),
    then: { records: ['event.received'] },
  },
  'go ahead of the results of calls, which may keep it busy for long': {
    given: [
      [begins, stops({ steps: [waitFor('a'), ...NEXT.steps, refundOf(4)] }), judged],
      [toolGives('three', { amount: 3 }), sends('a'), toolGives('four', { amount: 4 })],
    ],
    when: stops(),
    then: { owes: [told({}, {}, { outcomes: [{ result: 'a' }, { result: 'four' }] })] },
  },
  ...Object.fromEntries(
    [
      ['reach an overdue wait if they came in time', 1, gets('c')],
      ['reach no overdue wait if they came late', 3, { error: { code: 'wait_expired' } }],
    ].map(([name, overdueSeconds, end]) => [
      name,
      {
        given: [
          begins,
          sends('c'),
          wait(2000),
          stops({ steps: [waitFor('c', { timeoutSeconds: 0, overdueSeconds })] }),
        ],
        when: judged,
        then: { records: ['wait.began', end, 'body.resumed'] },
      },
    ]),
  ),
  'keep their waits from expiring meanwhile': {
    given: [waiting, sends('a'), sends('b')],
    when: tickAfter(2000),
    then: { records: [], dueIn: 30_000 },
  },
  'come one at a time, the oldest first': {
    given: [begins, sends('b'), sends('a'), waiting.slice(1, -1)],
    when: judged,
    then: { records: ['wait.began', 'wait.began', gets('b'), 'body.resumed'] },
  },
  'overtake none whose wait the gate has yet to judge': {
    given: [waiting, sends('a'), sends('c'), sends('b'), stops({ steps: [waitFor('c')] })],
    when: judged,
    then: { records: ['wait.began', gets('c'), 'body.resumed'] },
  },
  'bring no news of a wait that expired just before it was withdrawn': {
    given: [waiting, sends('a'), tickAfter(2000)],
    when: stops({ steps: [waitFor('c')], withdrawn: [1] }),
    then: { records: ['body.stopped'] },
  },
  'go to no wait that it has withdrawn, of which it hears no more': {
    given: [waiting, sends('a'), sends('b')],
    when: stops({ steps: [waitFor('c')], withdrawn: [1] }),
    then: { records: ['body.stopped', { error: { code: 'withdrawn' } }] },
  },
});
