import { openAiFormat, strictFormat } from './output-format.ts';

const LENIENT = { allowsOptionalKeys: true, allowsRecursion: true };
const objectOf = (value, more) => ({
  type: 'object',
  required: ['a'],
  properties: { a: value },
  ...more,
});

it('closes objects, and leaves bounds to the prompt and the contract', () => {
  expect(strictFormat(objectOf({ type: 'number', minimum: 1 }), LENIENT)).toEqual({
    schema: objectOf({ type: 'number' }, { additionalProperties: false }),
    isStrict: true,
    tellsAll: false,
  });
});

it('keeps a property that is named like a keyword', () => {
  const schema = { type: 'object', properties: { not: { type: 'string' } } };
  expect(strictFormat(schema, LENIENT).schema.properties).toEqual(schema.properties);
});

it.each([
  ['a list at the root', { type: 'array', items: { type: 'string' } }],
  ['a map', objectOf({ type: 'object', additionalProperties: { type: 'string' } })],
  ['a value of any type', objectOf({})],
  ['a list of anything', objectOf({ type: 'array' })],
  ['a required key with no schema', objectOf({ type: 'string' }, { required: ['a', 'b'] })],
  ['a condition', objectOf({ type: 'string' }, { if: {}, then: {} })],
])('has no strict form for %s', (_what, schema) => {
  expect(strictFormat(schema, LENIENT)).toBeUndefined();
});

it('keeps recursion only for a provider that takes it', () => {
  const tree = objectOf({ type: 'array', items: { $ref: '#' } });
  expect(strictFormat(tree, LENIENT).tellsAll).toBe(true);
  expect(strictFormat(tree, { ...LENIENT, allowsRecursion: false })).toBeUndefined();
});

it('gives OpenAI a schema with optional keys as guidance', () => {
  const schema = objectOf({ type: 'string' }, { required: [] });
  expect(openAiFormat(schema)).toEqual({ schema, isStrict: false, tellsAll: false });
});
