import { once } from 'node:events';
import { createServer } from 'node:http';
import { z } from 'zod';
import { checkSchema, validateAgainst } from './index.ts';

const STALLING = '^(a+)+$';
const TRAP = `${'a'.repeat(100)}!`;

it('names each field and what it must meet', async () => {
  const schema = {
    type: 'object',
    required: ['id', 'toString'],
    additionalProperties: false,
    properties: { 'a/b é': { type: 'array', items: { $ref: '#/$defs/size' } } },
    $defs: { size: { enum: ['S', 'L'] } },
  };
  expect(await validateAgainst(schema, { 'a/b é': ['S', 'M'], extra: 1 })).toEqual([
    { path: 'id', message: 'Required. Add it.' },
    { path: 'toString', message: 'Required. Add it.' },
    { path: 'extra', message: 'Not allowed here. Remove it.' },
    { path: 'a/b é[1]', message: 'Must meet "enum": ["S","L"].' },
  ]);
});

it.each([
  [z.hostname(), 'shop.example', 'a..b'],
  [z.email(), 'ann@shop.example', 'a..b@shop.example'],
  [z.iso.duration(), 'P3D', 'P'],
])("checks the lookaround in zod's formats (%#)", async (format, good, bad) => {
  const { pattern } = z.toJSONSchema(format);
  expect(await validateAgainst({ pattern }, good)).toEqual([]);
  expect(await validateAgainst({ pattern }, bad)).toEqual([
    { path: '', message: expect.stringContaining('Must meet') },
  ]);
});

it('stops a pattern with lookaround that would never end', async () => {
  const [error] = await validateAgainst({ pattern: `(?=a)${STALLING}` }, TRAP);
  expect(error.message).toContain('Could not be checked');
});

it('reads draft 7 when the schema says so', async () => {
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    items: [{ type: 'string' }],
  };
  expect([
    await validateAgainst(schema, ['a', 1]),
    await validateAgainst(schema, [1]),
  ]).toMatchObject([[], [{ path: '[0]' }]]);
});

it('keeps two schemas with one $id apart', async () => {
  const of = (type) => ({ $id: 'https://example.com/same', type });
  const errors = await Promise.all([
    validateAgainst(of('string'), 1),
    validateAgainst(of('number'), 1),
  ]);
  expect(errors.map(({ length }) => length)).toEqual([1, 0]);
});

it('runs every kind of pattern in linear time', async () => {
  expect(await validateAgainst({ pattern: STALLING }, TRAP)).toHaveLength(1);
  const schema = {
    patternProperties: { [STALLING]: { type: 'number' } },
    additionalProperties: false,
  };
  expect(await validateAgainst(schema, { aa: 1 })).toEqual([]);
  expect(await validateAgainst(schema, { aa: 'x', [TRAP]: 1 })).toMatchObject([
    { path: 'aa' },
    { path: TRAP },
  ]);
});

it('fetches no $ref', async () => {
  let requests = 0;
  const server = createServer((_request, response) => response.end(`${++requests}`)).listen(
    0,
    '127.0.0.1',
  );
  await once(server, 'listening');
  const errors = await checkSchema({ $ref: `http://127.0.0.1:${server.address().port}/schema` });
  server.close();
  expect([errors, requests]).toEqual([[{ path: '', message: expect.stringContaining('$ref') }], 0]);
});

it.each([
  [{ properties: { a: { type: 'text' } } }, 'properties.a.type'],
  [{ pattern: '(a)\\1' }, ''],
  [{ $ref: '#' }, ''],
  [{ $schema: 'https://example.com/dialect' }, ''],
  [{ $vocabulary: {} }, ''],
])('refuses the schema %j, and passes no value against it', async (schema, path) => {
  expect(await checkSchema(schema)).toMatchObject([{ path }]);
  expect(await validateAgainst(schema, {})).toHaveLength(1);
});

it.each([
  [1, 1.0000001, false],
  [0.01, 19.9900001, false],
  [0.01, 9976020895.16, true],
  [0.01, -19.99, true],
  [1e-8, 0, true],
  [0.123456789, 1e308, false],
  [2, 'text', true],
])('under multipleOf %d, %j is valid: %j', async (multipleOf, value, isValid) => {
  for (const dialect of [{}, { $schema: 'http://json-schema.org/draft-07/schema#' }])
    expect(await validateAgainst({ ...dialect, multipleOf }, value)).toHaveLength(isValid ? 0 : 1);
});

it('offers each $schema that it takes', async () => {
  const [{ message }] = await checkSchema({ $schema: 'draft-07' });
  const offered = message.split('one of: ')[1].split(' ');
  expect(await Promise.all(offered.map(($schema) => checkSchema({ $schema })))).toEqual([
    [],
    [],
    [],
  ]);
});
