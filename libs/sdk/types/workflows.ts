// Never run. `tsc` fails if an inferred type changes, or if a marked mistake compiles.
import { expectTypeOf } from 'expect-type';
import { z } from 'zod';
import { Belay, cel, defineAgent, defineWorkflow, tool } from '../src/index.ts';

const Order = z.object({ id: z.string(), euros: z.number() });
const pay = tool({ name: 'pay', input: Order, run: () => ({ receipt: 'r' }) });
const judge = defineAgent({
  name: 'judge',
  models: ['m'],
  input: z.object({ id: z.string() }),
  output: z.object({ isDue: z.boolean() }),
});

const inferred = defineWorkflow({ name: 'w', input: z.array(Order) }, (flow, orders) => ({
  paid: flow.map(orders, ({ id, euros }) =>
    flow.branch(flow.agent(judge, { id }).isDue, () => flow.tool(pay, { id, euros }).receipt),
  ),
  both: flow.parallel({
    size: () => flow.ask('Which?', { answer: z.enum(['s', 'm']) }),
    count: () => flow.loop({ max: 3, start: 0 }, (count) => cel<number>`${count} + 1`),
  }),
}));
expectTypeOf((await new Belay().run(inferred, [])).output).toEqualTypeOf<{
  paid: (string | null)[];
  both: { size: 's' | 'm'; count: number };
}>();
// @ts-expect-error The input has the wrong shape.
await new Belay().run(inferred, 'text');

defineWorkflow({ name: 'w', input: Order }, (flow, order) => {
  // @ts-expect-error A number is no id.
  flow.agent(judge, { id: order.euros });
  // @ts-expect-error An argument is missing.
  flow.tool(pay, { id: order.id });
  // @ts-expect-error The result has no such field.
  flow.sleep(flow.tool(pay, order).seconds);
  // @ts-expect-error A condition is true or false.
  return flow.branch(order.id, () => 1);
});

// @ts-expect-error What it gives does not meet the output's schema.
defineWorkflow({ name: 'w', input: Order, output: z.string() }, (_flow, order) => order.euros);

defineWorkflow({ name: 'w', tools: [pay] }, async (flow) => {
  expectTypeOf(await flow.tool(pay, { id: 'a', euros: 1 })).toEqualTypeOf<{ receipt: string }>();
  const rows = await flow.step('load', () => Promise.resolve([{ id: 1, due: new Date() }]));
  expectTypeOf(rows).toEqualTypeOf<{ id: number; due: string }[]>();
});
