import { EvalCase, parseWith } from '@belay/messages';
import { verdictOf } from './scorers.ts';

const calls = [
  ['look', { id: 1 }],
  ['pay', { amount: 9, note: 'a' }],
  ['pay', { amount: 5 }],
];
const toolCalls = calls.map(([tool, args], i) => ({ callId: `c${i}`, tool, arguments: args }));
const path = (match, wanted, more) => ({ type: 'trajectory', match, calls: wanted, ...more });

it.each([
  ['exact', 'Yes', ' Yes\n', true],
  ['exact', 'Yes', 'yes', false],
  [{ type: 'exact', ignoreCase: true }, 'Zoë', 'ZOE\u0308', true],
  ['exact', '{"b": 2, "a": 1}', { a: 1, b: 2 }, true],
  ['exact', '007', '7', false],
  [{ type: 'exact', path: '$.ok' }, 'TRUE', { ok: true }, true],
  [{ type: 'exact', path: '$.ok' }, { ok: true, why: 'a' }, '{"ok": true}', true],
  [{ type: 'exact', path: '$.ok' }, 'null', {}, false],
  ['contains', ['400', 'euros'], 'Sent 400 euros.', true],
  ['contains', ['400', 'dollars'], 'Sent 400 euros.', false],
  ['numeric', '4000', 'Order A-1 gets €4,000.00.', true],
  ['numeric', 25, 'It is order A-25', true],
  ['numeric', -3, 'It is -3.', true],
  ['numeric', 3, 'It is \u22123.', false],
  ['numeric', 400, 'It is 3 400.', false],
  ['numeric', '3,400', 'It is 3400.', true],
  ['numeric', 0, 'No number.', false],
  [{ type: 'numeric', tolerance: 0.1 }, 1, 1.1, true],
  [{ type: 'numeric', tolerance: 0.1 }, 1, 1.11, false],
  [{ type: 'schema', schema: { type: 'object', required: ['ok'] } }, null, '{"ok": 1}', true],
  [{ type: 'schema', schema: { type: 'object', required: ['ok'] } }, null, {}, false],
  [{ type: 'cost', maxUsd: '0.02' }, null, '', true],
  [{ type: 'cost', maxUsd: '0.019' }, null, '', false],
  [{ type: 'latency', maxSeconds: 2 }, null, '', true],
  [{ type: 'latency', maxSeconds: 1 }, null, '', false],
  [path('exact', ['look', 'pay', 'pay']), null, '', true],
  [path('exact', ['look', 'pay']), null, '', false],
  [path('in_order', ['look', { tool: 'pay', arguments: { amount: 5 } }]), null, '', true],
  [path('in_order', ['pay', 'look']), null, '', false],
  [path('any_order', ['pay', { tool: 'pay', arguments: { amount: 9 } }, 'look']), null, '', true],
  [path('any_order', ['look', 'look']), null, '', false],
  [
    path('in_order', [{ tool: 'pay', arguments: { amount: 9 }, needsApproval: true }]),
    null,
    '',
    true,
  ],
  [
    path('in_order', [{ tool: 'pay', arguments: { amount: 5 }, needsApproval: true }]),
    null,
    '',
    false,
  ],
  [path('exact', undefined, { never: ['p*'] }), null, '', false],
  [({ output, expected }) => output > expected, 1, 2, true],
  [() => 'yes', null, '', false],
  [({ output }) => output.no.such, null, '', false],
])('%j, expecting %j of %j, is %j', async (scorer, expected, output, passed) => {
  const one = parseWith(EvalCase, { input: '', expected, scorers: [scorer] });
  const ended = { output, toolCalls, gated: new Set(['c1']), costUsd: '0.02', usage: {} };
  expect((await verdictOf(one.scorers[0], { one, ended, latencyMs: 1500 })).passed).toBe(passed);
});
