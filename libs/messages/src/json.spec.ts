import * as fc from 'fast-check';
import { canonicalJson, parseJson } from './index.ts';

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

it('reads JSON that nests 64 deep, and refuses 65', () => {
  expect(JSON.stringify(parseJson(nested(64)))).toBe(nested(64));
  expect(() => parseJson(nested(65))).toThrow(/nests more than 64/);
});

it('does not count brackets inside strings', () => {
  const text = `\\"${'['.repeat(100)}`;
  expect(parseJson(JSON.stringify({ text }))).toEqual({ text });
});

it('reads bytes that start with a byte order mark', () => {
  expect(parseJson(Buffer.from('\ufeff{"a":"é"}\r\n'))).toEqual({ a: 'é' });
});

it.each([
  ['a cut object', '{', /not JSON/],
  ['Latin-1', Buffer.from('"é"', 'latin1'), /not valid for encoding utf-8/],
  ['a number that would become null', '{"amount":[1e999]}', /too large/],
  ['an id that would lose digits', '{"order":9007199254740993}', /at "order" is too large/],
])('refuses %s', (_what, source, message) => {
  expect(() => parseJson(source)).toThrow(message);
});

it('keeps the digits of a long integer as a string, or rounds it, where asked to', () => {
  const text = '[-9007199254740993, 1e30, 100000000000000000000]';
  expect(parseJson(text, 'quote')).toEqual(['-9007199254740993', 1e30, 1e20]);
  expect(parseJson(text, 'round')).toEqual([-9007199254740992, 1e30, 1e20]);
});

it('writes equal values alike, whatever the order of their keys', () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), (value) => {
      const reversed = Object.fromEntries(Object.entries(value).reverse());
      expect(canonicalJson([reversed])).toBe(canonicalJson([value]));
      expect(JSON.parse(canonicalJson(value))).toEqual(JSON.parse(JSON.stringify(value)));
    }),
    { seed: 1 },
  );
});

it.each(['7205759403792793611.0', '7.205759403792793611e18', '-7.205759403792793611E+18'])(
  'refuses a long integer that is spelt %s',
  (source) => expect(() => parseJson(`{"id":${source}}`)).toThrow(/"id" .* as a string/),
);

it('takes a large measurement as the double that it is', () => {
  expect(parseJson('[6.02214076e23, 9.9999999999999992e+22]')).toEqual([6.02214076e23, 1e23]);
});

it('finds long integers where a reviver is shown no source, as on Node 20', () => {
  const { parse } = JSON;
  JSON.parse = (text, revive) => parse(text, revive && ((key, one) => revive(key, one)));
  try {
    expect(() => parseJson('{"id":7234567890123456789}')).toThrow(/"id" is too large/);
    expect(parseJson('[7234567890123456789,1e999]', 'quote')).toEqual([
      '7234567890123456789',
      '1e999',
    ]);
  } finally {
    JSON.parse = parse;
  }
});

it('leaves the digits in keys and strings alone beside a long integer', () => {
  const id = '7234567890123456789';
  const texts = { [id]: `"${id}" 1e999\\`, small: -1.5e-7 };
  expect(parseJson(`[${JSON.stringify(texts)},${id}]`, 'quote')).toEqual([texts, id]);
});
