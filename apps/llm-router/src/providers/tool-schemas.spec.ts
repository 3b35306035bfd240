import { wireSchema } from './tool-schemas.ts';

const text = { type: 'string' };
const object = (properties, more) => ({ type: 'object', properties, ...more });
const variant = (kind, key) => object({ kind: { const: kind }, [key]: text }, { required: [key] });
const $defs = { Order: object({ id: text }, { required: ['id'] }), Loop: { $ref: '#/$defs/Loop' } };

test.each([
  [
    'a plain schema stays',
    object({ pattern: text, maximum: text }),
    object({ pattern: text, maximum: text }),
  ],
  [
    'a list gets items',
    object({ a: { anyOf: [{ type: ['array', 'null'] }] } }),
    object({ a: { anyOf: [{ type: ['array', 'null'], items: {} }] } }),
  ],
  [
    'a default is data',
    object({ a: { default: { type: 'array' } } }),
    object({ a: { default: { type: 'array' } } }),
  ],
  [
    "int64's bounds go",
    object({ a: { minimum: 1, maximum: 2 ** 63 } }),
    object({ a: { minimum: 1 } }),
  ],
  [
    'a lookahead goes',
    object({ a: { pattern: '^(?!x)' }, b: { pattern: '^x' } }),
    object({ a: {}, b: { pattern: '^x' } }),
  ],
  [
    'a reference at the root is followed',
    { $ref: '#/$defs/Order', $defs },
    { ...$defs.Order, $defs },
  ],
  ['one to itself ends', { $ref: '#/$defs/Loop', $defs }, object({}, { required: [], $defs })],
  [
    'a union at the root requires no key of one member',
    { oneOf: [variant('card', 'last4'), variant('bank', 'iban')] },
    object(
      { kind: { anyOf: [{ const: 'card' }, { const: 'bank' }] }, last4: text, iban: text },
      { required: [] },
    ),
  ],
  [
    'an intersection requires those of all',
    { allOf: [variant('card', 'last4'), variant('card', 'name')] },
    object({ kind: { const: 'card' }, last4: text, name: text }, { required: ['last4', 'name'] }),
  ],
])('%s', (_name, own, sent) => {
  expect(wireSchema(own)).toEqual(sent);
});
