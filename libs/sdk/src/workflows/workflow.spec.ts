import { z } from 'zod';
import { cel, defineAgent, defineWorkflow, tool } from '../index.ts';

const verdict = z.object({ approved: z.boolean(), approvedBy: z.string() });
const check = defineAgent({ name: 'check', models: ['m'], output: verdict });
const isFine = defineAgent({ name: 'fine', models: ['m'], output: z.boolean() });
const pay = tool({ name: 'pay', input: z.looseObject({}), run: () => 'paid' });
const isKnown = tool({ name: 'known', input: z.object({}), readOnly: true, run: () => true });
const define = (write) => () => defineWorkflow({ name: 'payable' }, write);
const payIf = (flow, test) => (test ? flow.tool(pay, {}) : 'refused');

it.each([
  ["a step's field", (flow) => payIf(flow, flow.agent(check, 'go').approved)],
  ['a field of the input', (flow, input) => payIf(flow, input.order.isPaid)],
  ['a strict comparison', (flow, input) => payIf(flow, input.kind === 'refund')],
  ['a template string', (flow, input) => payIf(flow, `${input.kind}` !== 'fraud')],
  ['an expression', (flow, input) => payIf(flow, cel`${input.amount} < 500`)],
  ['an item', (flow, input) => flow.map(input.orders, (order) => payIf(flow, order.isLate))],
  [
    'a field that is read again for a step',
    (flow, input) => input.ok && flow.tool(pay, { ok: input.ok }),
  ],
  ["a person's answer", (flow) => payIf(flow, flow.ask('Pay?', { answer: z.boolean() }))],
  ["an agent's yes or no", (flow) => payIf(flow, flow.agent(isFine, 'go'))],
  ['the result of a read', (flow) => payIf(flow, flow.tool(isKnown, {}))],
])("refuses JavaScript's test of %s", (_what, write) =>
  expect(define(write)).toThrow(/cannot test it.*flow\.branch/),
);

it.each([
  ["a tool's whole result", (flow) => (flow.tool(pay, {}) ? flow.tool(pay, {}) : 'no')],
  ['the whole input', (flow, input) => input && flow.tool(pay, {})],
  ['an item', (flow, input) => flow.map(input, (isDue) => (isDue ? flow.tool(pay, {}) : null))],
  ['an event', (flow) => !flow.event('ok') || flow.tool(pay, {})],
  [
    'a value that the output has too',
    (flow) => {
      const { approved } = flow.agent(check, 'go');
      if (approved === true) flow.tool(pay, {});
      return { approved };
    },
  ],
])('refuses an if on %s', (_what, write) =>
  expect(define(write)).toThrow(/cannot test it.*flow\.branch/),
);

it('takes an if on what is known when the steps are written', () => {
  const write = (flow, input) => {
    const order = flow.tool(pay, { input });
    return [{ isNoted: true }].map((order) => order.isNoted && flow.tool(pay, {})).concat(order);
  };
  expect(define(write)).not.toThrow();
});

it.each([
  ['a branch', (flow) => flow.branch(flow.agent(check, 'go').approved, () => flow.tool(pay, {}))],
  [
    'a nested expression',
    (flow, input) => flow.branch(cel`!${cel`${input['a b']} == "x"`}`, () => 1),
  ],
  ['the output', (flow) => flow.agent(check, 'go').approvedBy],
  ['the last step', (flow) => flow.ask('Pay?', { answer: z.boolean() })],
  ['a failure', (flow) => flow.onFailure((error) => flow.tool(pay, { why: `${error.code}!` }))],
])('takes a value that is used in %s', (_where, write) => expect(define(write)).not.toThrow());

it('says that a body with delegates must be async', () => {
  const write = (flow) => flow.agent(check, 'go');
  expect(() => defineWorkflow({ name: 'w', delegates: [check] }, write)).toThrow('Put async');
});
