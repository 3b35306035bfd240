// Never run. `tsc` fails if an inferred type changes, or if a marked mistake compiles.
import { expectTypeOf } from 'expect-type';
import { z } from 'zod';
import { agentClass, Belay, defineAgent, tool } from '../src/index.ts';

const belay = new Belay();
const refund = tool({
  name: 'refund',
  input: z.object({ amount: z.number(), note: z.string().default('') }),
  async run(input) {
    expectTypeOf(input).toEqualTypeOf<{ amount: number; note: string }>();
    return { refundId: 'r' };
  },
});
const lookup = tool({ name: 'lookup', input: z.object({ id: z.string() }), run: () => 1 });
const agent = defineAgent({
  name: 'a',
  models: ['m'],
  tools: [refund, lookup, { name: 'elsewhere' }],
  input: z.object({ order: z.string() }),
  output: { schema: z.object({ total: z.string().transform(Number) }), repairAttempts: 1 },
});

const { output, toolCalls } = await belay.run(agent, { order: 'A' });
expectTypeOf(output).toEqualTypeOf<{ total: number }>();
for (const call of toolCalls) {
  if (call.status === 'failed') expectTypeOf(call.error.code).toBeString();
  if (call.status !== 'succeeded') continue;
  if (call.tool === 'lookup') expectTypeOf(call.result).toBeNumber();
  if (call.tool === 'refund') expectTypeOf(call.arguments.amount).toBeNumber();
}
// @ts-expect-error The input has the wrong shape.
await belay.run(agent, { order: 1 });
// @ts-expect-error So has this one.
await belay.start(agent, 'A');
// @ts-expect-error There is no such key.
defineAgent({ name: 'a', models: ['m'], maxTurn: 1 });
// @ts-expect-error There is no such action.
defineAgent({ name: 'a', models: ['m'], policy: [{ tool: 'refund', action: 'ask' }] });

const plain = defineAgent({ name: 'b', models: ['m'], pii: true });
expectTypeOf((await belay.run(plain, 'Hello.')).output).toBeString();
expectTypeOf((await belay.run('b', { any: 'thing' })).output).toBeUnknown();
await belay.serve(agent, plain);

await belay.decide('id', { decision: 'modify', arguments: {} });
// @ts-expect-error A rejection needs its reason.
await belay.decide('id', { decision: 'reject' });
// @ts-expect-error This decision is for a lost result.
await belay.run(plain, '', { onApproval: () => ({ decision: 'retry' }) });

for await (const event of belay.stream('id')) {
  if (event.type === 'model.delta') expectTypeOf(event.data.text).toBeString();
  if (event.type === 'approval.requested') expectTypeOf(event.data.approvalId).toBeString();
}

class Cart extends agentClass({ name: 'cart', models: ['m'] }) {
  items: string[] = [];
  add = this.tool({
    input: z.object({ item: z.string() }),
    run: ({ item }) => this.items.push(item),
  });
  rate = this.generate({
    instruction: '',
    input: z.object({ by: z.string() }),
    output: z.number(),
  });
  title = this.generate({ instruction: '' });
  rated = this.tool({ input: z.object({}), run: () => this.rate({ by: 'price' }) });
}
const cart = belay.instance(Cart, 'thread');
expectTypeOf(await cart.rate({ by: 'price' })).toBeNumber();
expectTypeOf(await cart.title()).toBeString();
expectTypeOf(await cart.state()).toEqualTypeOf<{ items: string[] }>();
expectTypeOf(new Cart().rated({})).resolves.toBeNumber();
// @ts-expect-error The input has the wrong shape.
await cart.rate({ by: 1 });
// @ts-expect-error A tool runs only when a model calls it.
cart.add({ item: 'milk' });
