import { z } from 'zod';
import { Declined, tool, ToolError } from './tool.ts';

const amount = z.number();
const echo = (shape) => tool({ name: 'pay', input: z.object(shape), run: (args) => args });
const OTHER = { schemaDigest: 'of an earlier deploy' };

it.each([
  ['drop amount', { cents: amount.optional() }, { amount: 150 }],
  ['add fee', { amount, fee: amount.default(2000) }, { amount: 150 }],
  ['change amount', { amount: amount.transform((euros) => euros * 100) }, { amount: 150 }],
  ['change amount', { amount: z.coerce.string() }, { amount: 150 }],
  ['change amount', { amount: amount.max(100).catch(1) }, { amount: 150 }],
  ['drop to[0].iban', { to: z.array(z.object({})) }, { to: [{ iban: 'x' }] }],
  ['refuses them', { cents: amount }, { amount: 150 }],
])('declines a call of another schema, if its own would %s', async (how, shape, args) => {
  const error = await echo(shape)
    .run(args, {}, OTHER)
    .catch((thrown) => thrown);
  expect([error instanceof Declined, error.message]).toEqual([true, expect.stringContaining(how)]);
});

it('runs a call of another schema that its own leaves as it is', async () => {
  const pay = echo({
    amount,
    note: z.string().optional(),
    at: z.iso.date().transform((day) => new Date(day)),
  });
  expect(await pay.run({ amount: 150, at: '2026-01-05' }, {}, OTHER)).toEqual({
    amount: 150,
    at: new Date('2026-01-05'),
  });
});

it('applies the transforms of the schema that the gate had', async () => {
  const pay = echo({ amount: amount.transform((euros) => euros * 100) });
  expect(await pay.run({ amount: 1, why: 'x' }, {}, pay)).toEqual({ amount: 100 });
});

it.each([
  ['added', amount, amount.transform((euros) => euros * 100)],
  ['changed', amount.transform((euros) => euros), amount.transform((euros) => euros * 100)],
  ['put first', amount, z.preprocess((euros) => euros * 100, amount)],
  ['written in place', amount, amount.overwrite((euros) => euros * 100)],
])('declines an approved call if a transform was %s since', async (_how, before, after) => {
  const passed = { ...echo({ amount: before }), isApproved: true };
  await expect(echo({ amount: after }).run({ amount: 150 }, {}, passed)).rejects.toThrow(Declined);
});

it('takes a schema with another description for the same', () => {
  const [one, other] = ['Its id.', 'Of the order.'].map((text) =>
    echo({ id: z.string().toUpperCase().describe(text) }),
  );
  expect(one.schemaDigest).toBe(other.schemaDigest);
});

it('does not run without a field that a person has approved', async () => {
  const pay = echo({ cents: amount.optional() });
  const running = pay.run({ amount: 150 }, {}, { ...pay, isApproved: true });
  await expect(running).rejects.toThrow(ToolError);
  await expect(running).rejects.toThrow('approved with amount');
});

it('states no default that is drawn anew for each call', () => {
  const { properties } = echo({
    id: z.string().default(() => crypto.randomUUID()),
    tags: z.array(z.string()).default([]),
  }).definition.inputSchema;
  expect([properties.id.default, properties.tags.default]).toEqual([undefined, []]);
});
