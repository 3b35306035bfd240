import {
  approves,
  callFails,
  cancel,
  CANCELLED,
  fails,
  judged,
  OVER_500,
} from '../table-steps.mjs';
import { personDecides, proposes, refunds, rejects, replyTo, runsRefund } from '../table-steps.mjs';
import { says, start, table, toolEnds, toolGives } from '../table-steps.mjs';

const refundWith = (more, agent) => start({ tools: [{ name: 'refund', ...more }], ...agent });
const paid = (begin = start()) => [begin, refunds(80), toolGives('paid')];
const ALREADY_DONE = { type: 'tool.finished', isAlreadyDone: true };
const runsAgain = { records: ['model.answered', 'tool.requested'], owes: [runsRefund(80)] };
const isRefused = { records: ['model.answered', ALREADY_DONE, 'model.requested'] };
const reading = (text) => ({
  type: 'hold.request',
  call: { transcript: { entries: expect.arrayContaining([expect.objectContaining(text)]) } },
});
const WITH_CURRENCY = { inputSchema: { properties: { currency: { default: 'EUR' } } } };

table('a call that the model makes again in a later turn', {
  'is not made, and the model reads the old result as an error': {
    given: paid(),
    when: refunds(80),
    then: {
      ...isRefused,
      owes: [
        reading({ isError: true, text: expect.stringMatching(/already_done.*"oldResult":"paid"/) }),
      ],
    },
  },
  'is the same in another order of its fields': {
    given: [start(), proposes(['refund', { amount: 80, id: 'a' }]), toolGives('paid')],
    when: proposes(['refund', { id: 'a', amount: 80 }]),
    then: isRefused,
  },
  'is the same with a default spelt out': {
    given: paid(refundWith(WITH_CURRENCY)),
    when: proposes(['refund', { amount: 80, currency: 'EUR' }]),
    then: isRefused,
  },
  'is the same as one that a person changed': {
    given: [
      start({ policy: [OVER_500] }),
      refunds(900),
      personDecides({ decision: 'modify', arguments: { amount: 80 } }),
      toolGives('paid'),
    ],
    when: refunds(900, 80),
    then: { records: ['model.answered', ALREADY_DONE, ALREADY_DONE, 'model.requested'] },
  },
  'is new with other arguments': {
    given: paid(),
    when: refunds(81),
    then: { owes: [runsRefund(81)] },
  },
  'is made if the first surely changed nothing': {
    given: [start(), refunds(80), toolEnds({ kind: 'failed', message: 'Closed.' })],
    when: refunds(80),
    then: runsAgain,
  },
  'is not made if the first failed and may have acted': {
    given: [
      start(),
      refunds(80),
      toolEnds({ kind: 'failed', message: 'Oops.', mayHaveActed: true }),
    ],
    when: refunds(80),
    then: { ...isRefused, owes: [reading({ text: expect.stringMatching(/oldError.*Oops/) })] },
  },
  ...Object.fromEntries(
    ['idempotent', 'readOnly', 'repeatable'].flatMap((key) => [
      [
        `is made if the tool is ${key}`,
        { given: paid(refundWith({ [key]: true })), when: refunds(80), then: runsAgain },
      ],
      [
        `is made in a repair too, if the tool is ${key}`,
        {
          given: [
            paid(refundWith({ [key]: true }, { output: { schema: { type: 'object' } } })),
            says('Done.'),
            fails,
          ],
          when: refunds(80),
          then: runsAgain,
        },
      ],
    ]),
  ),
  'is a new wait': {
    given: [start({ waits: { sleep: true } }), proposes(['belay_sleep', { seconds: 0 }])],
    when: proposes(['belay_sleep', { seconds: 0 }]),
    then: {
      records: [
        'model.answered',
        'wait.began',
        { type: 'tool.finished', result: {} },
        'model.requested',
      ],
    },
  },
});

const twice = [start(), refunds(80, 80)];

table('a call that the model makes twice in one turn', {
  'goes out once': {
    when: twice,
    then: {
      records: ['model.answered', 'tool.requested', 'tool.deferred'],
      owes: [runsRefund(80)],
    },
  },
  'is judged when the first has ended': {
    given: twice,
    when: toolGives('paid'),
    then: { owes: ['calls.judge'] },
  },
  'is not judged before that': { given: twice, when: judged, then: { records: [] } },
  'gets the result of the first': {
    given: [twice, toolGives('paid')],
    when: judged,
    then: { records: [{ ...ALREADY_DONE, result: 'paid' }, 'model.requested'] },
  },
  'is made if the first surely changed nothing, and a third waits for it': {
    given: [start(), refunds(80, 80, 80), toolEnds({ kind: 'failed', message: 'Busy.' })],
    when: judged,
    then: { records: ['tool.requested', 'tool.deferred'], owes: [runsRefund(80)] },
  },
  'asks one person once': {
    when: [start({ policy: [OVER_500] }), refunds(900, 900)],
    then: { owes: ['approval.request'] },
  },
  'still waits once the first is approved': {
    given: [start({ policy: [OVER_500] }), refunds(900, 900)],
    when: approves,
    then: { owes: [runsRefund(900)] },
  },
  'shares a rejection': {
    given: [start({ policy: [OVER_500] }), refunds(900, 900), rejects],
    when: judged,
    then: { records: [callFails('rejected'), 'model.requested'] },
  },
  'never runs after a cancel': {
    given: [twice, cancel],
    when: toolGives('paid'),
    then: { owes: [CANCELLED] },
  },
  'goes out twice at once if the tool is repeatable': {
    when: [refundWith({ repeatable: true }), refunds(80, 80)],
    then: { owes: [runsRefund(80), runsRefund(80)] },
  },
});

const shopping = start({
  tools: [{ name: 'total' }, { name: 'add' }],
  state: { initial: { items: 0 } },
});
const runs = (tool) => ({ type: 'tool.run', job: { tool } });
const adds = (items) => toolEnds({ kind: 'succeeded', result: null, state: { items } });
const totalled = [shopping, proposes(['total', {}]), toolGives(0)];

table('a call of an agent with state', {
  'is a repeat on the same state': {
    given: totalled,
    when: proposes(['total', {}]),
    then: isRefused,
  },
  'is new on a changed state': {
    given: [totalled, proposes(['add', {}]), adds(1)],
    when: proposes(['total', {}]),
    then: { owes: [runs('total')] },
  },
  'is new if an earlier call of its turn changes the state': {
    given: [totalled, proposes(['add', {}], ['total', {}]), adds(1)],
    when: judged,
    then: { owes: [runs('total')] },
  },
  'keeps its place before the later calls of its turn': {
    given: [shopping, proposes(['add', {}], ['add', {}], ['total', {}]), adds(1)],
    when: judged,
    then: { owes: [runs('add')] },
  },
});

const PAY = { tool: 'refund', arguments: { amount: 80 } };
const codePaysTwice = (tool) => [
  refundWith(tool, { strategy: 'code-act' }),
  proposes(['belay_run_code', { code: '' }]),
  replyTo('code.run', {
    type: 'code.stopped',
    stop: { kind: 'calls', calls: [PAY, PAY] },
    logs: '',
    activeMs: 1,
  }),
  judged,
];

table('an equal call that no model turn makes', {
  "is an error to a model's code": {
    given: [codePaysTwice(), toolGives('paid')],
    when: judged,
    then: {
      records: [{ ...ALREADY_DONE, shown: { error: { code: 'already_done' } } }, 'code.resumed'],
    },
  },
  'is made by code if the tool is repeatable': {
    when: codePaysTwice({ repeatable: true }),
    then: { owes: [runsRefund(80), runsRefund(80)] },
  },
  "is made as a workflow's own step": {
    given: [start({ models: [], steps: [PAY, PAY] }), judged, toolGives('paid')],
    when: judged,
    then: { records: ['tool.requested'], owes: [runsRefund(80)] },
  },
});

table('a call that needs a person', {
  "is shown with its schema's defaults, and runs with them": {
    given: [refundWith(WITH_CURRENCY, { policy: [OVER_500] }), refunds(900)],
    when: approves,
    then: { owes: [{ type: 'tool.run', job: { arguments: { amount: 900, currency: 'EUR' } } }] },
  },
});
