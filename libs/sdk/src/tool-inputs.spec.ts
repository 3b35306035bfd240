import { tool as aiTool, jsonSchema, zodSchema } from 'ai';
import { type } from 'arktype';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { defineAgent, tool } from './index.ts';
import { startTestBelay } from './testing/index.ts';

const SCHEMA = { type: 'object', properties: { amount: { type: 'number' } }, required: ['amount'] };
const Refund = z.object({ amount: z.number() });
const run = ({ amount }) => `paid ${amount}`;

const KINDS = {
  json: { input: SCHEMA, run },
  arktype: { input: type({ amount: 'number' }), run },
  zod3: { input: z3.object({ amount: z3.number() }), jsonSchema: SCHEMA, run },
  ai: aiTool({ description: 'Pays.', inputSchema: Refund, strict: true, execute: run }),
  aiJson: aiTool({ inputSchema: jsonSchema(SCHEMA), execute: run }),
  aiWrapped: aiTool({ inputSchema: zodSchema(Refund), execute: run }),
};
const tools = Object.entries(KINDS).map(([name, options]) => tool({ name, ...options }));

it('gates and runs a tool of each kind', async () => {
  const calls = Object.keys(KINDS).flatMap((name) =>
    [5, 'five'].map((amount) => ({ tool: name, arguments: { amount } })),
  );
  const belay = await startTestBelay({ model: [{ calls }, 'Done.'] });
  const agent = defineAgent({ name: 'clerk', models: ['auto'], tools });
  const { toolCalls } = await belay.run(agent, 'Go.').finally(() => belay.close());
  expect(toolCalls.map(({ result, error }) => result ?? error.code)).toEqual(
    tools.flatMap(() => ['paid 5', 'invalid_arguments']),
  );
});

it.each(tools)(
  '$definition.name declines a call of another schema that its own refuses',
  async (one) => {
    const passed = { schemaDigest: 'another' };
    expect(await one.run({ amount: 5 }, {}, passed)).toBe('paid 5');
    await expect(one.run({ amount: 'five' }, {}, passed)).rejects.toThrow(
      /another schema.*amount/s,
    );
  },
);

it('runs an approved call with an unknown field only if the schema keeps it', async () => {
  const outcomes = await Promise.allSettled(
    tools.map((one) =>
      one.run({ amount: 5, to: 'me' }, {}, { schemaDigest: one.schemaDigest, isApproved: true }),
    ),
  );
  const ran = Object.keys(KINDS).filter((_name, i) => outcomes[i].status === 'fulfilled');
  // The last one's schema is closed, so the gate would not have passed the field.
  expect(ran).toEqual(['json', 'arktype', 'aiJson', 'aiWrapped']);
});

it("gives an AI SDK tool its call, and takes a generator's last value as the model should see it", async () => {
  const given = aiTool({
    inputSchema: z.object({}),
    async *execute(_input, { toolCallId, abortSignal, context }) {
      yield 'begun';
      yield { shown: [toolCallId, abortSignal.aborted, context], hidden: 1 };
    },
    toModelOutput: ({ output }) => ({ type: 'json', value: output.shown }),
  });
  const progress = [];
  const call = {
    idempotencyKey: 'k',
    signal: AbortSignal.abort(),
    context: { a: 1 },
    progress: (value) => progress.push(value),
  };
  expect([await tool({ name: 't', ...given }).run({}, call), progress]).toEqual([
    ['k', true, { a: 1 }],
    ['begun'],
  ]);
});

it.each([
  [/^t.needsApproval: .*require_approval/, { ...KINDS.ai, needsApproval: () => true }],
  [/^t.execute: Give the function/, aiTool({ inputSchema: Refund })],
  [/^t.input: .*promise/, { ...KINDS.ai, inputSchema: jsonSchema(Promise.resolve(SCHEMA)) }],
  [/^t.input: .*type "object"/, { input: { amount: z.number() }, run }],
  [/^readonly: Unknown key/, { ...KINDS.ai, readonly: true }],
])('refuses with %s', (message, options) =>
  expect(() => tool({ name: 't', ...options })).toThrow(message),
);
