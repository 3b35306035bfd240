// Compiled as ESM and as CommonJS against the installed package. A type of `any` would fail it.
import { Belay, defineAgent, tool } from 'belay';
import { startTestBelay } from 'belay/testing';
import { z } from 'zod';

const refund = tool({
  name: 'refund',
  input: z.object({ amount: z.number() }),
  // @ts-expect-error The amount is a number.
  run: ({ amount }) => amount.length,
});
const agent = defineAgent({
  name: 'support',
  models: ['auto'],
  tools: [refund],
  input: z.object({ order: z.string() }),
  output: z.object({ total: z.number() }),
});

export async function totalOf(belay = new Belay()): Promise<number> {
  // @ts-expect-error The order is a string.
  await belay.run(agent, { order: 1 });
  // @ts-expect-error There is no such key.
  defineAgent({ name: 'a', models: ['m'], maxTurn: 1 });
  // @ts-expect-error There is no such status.
  if ((await (await startTestBelay()).get('id')).status === 'done') return 0;
  const { output } = await belay.run(agent, { order: 'A-25' });
  // @ts-expect-error There is no such field.
  return output.sum ?? output.total;
}
