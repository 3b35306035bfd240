// Never run. `tsc` fails if an inferred type changes, or if a marked mistake compiles.
import { tool as aiTool } from 'ai';
import { type } from 'arktype';
import { expectTypeOf } from 'expect-type';
import { z } from 'zod';
import { defineWorkflow, type Tool, tool } from '../src/index.ts';

const standard = tool({
  name: 'a',
  input: type({ amount: 'number' }),
  run: ({ amount }) => amount,
});
expectTypeOf(standard).toEqualTypeOf<Tool<'a', { amount: number }, number>>();

const json = tool({
  name: 'b',
  input: { type: 'object', required: ['id'] },
  run: ({ id }) => String(id),
});
expectTypeOf(json).toEqualTypeOf<Tool<'b', Record<string, unknown>, string>>();

const weather = aiTool({
  inputSchema: z.object({ city: z.string() }),
  execute: async ({ city }) => city.length,
});
expectTypeOf(tool({ name: 'c', ...weather, readOnly: true })).toEqualTypeOf<
  Tool<'c', { city: string }, number>
>();

// @ts-expect-error It needs a name.
tool(weather);

defineWorkflow({ name: 'w', http: ['shop'] }, async (flow) =>
  flow.tool('shop.refund', { amount: 1 }),
);
defineWorkflow({ name: 'w', http: ['shop'], input: z.number() }, (flow, amount) =>
  flow.tool('shop.refund', { amount }),
);
