import { jsonOf, numberOf, textOrJsonOf, withLineEndsOf } from './typed.ts';

describe('a number', () => {
  test.each(['0', '-12.50', '1e3', '0.0000001', '9007199254740991'])('%s is taken', (text) => {
    expect([numberOf('n', text), jsonOf('n', `[${text}]`)]).toEqual([+text, [+text]]);
  });

  test.each(['9007199254740993', '0.12345678901234567891', '1e999', '1e-999'])(
    '%s is refused',
    (text) => {
      expect(() => numberOf('n', text)).toThrow('would lose digits');
      expect(() => jsonOf('n', `{"a": "\\"", "b": ${text}}`)).toThrow('would lose digits');
      expect(() => textOrJsonOf('n', `[${text}]`)).toThrow('would lose digits');
    },
  );
});

test.each([
  ['42', 42],
  ['null', null],
  [' paid ', ' paid '],
  ['12e4', '12e4'],
  ['12345678901234567891', '12345678901234567891'],
  ['{"id": "12345678901234567891"}', { id: '12345678901234567891' }],
])('%j, as text or JSON, is %j', (text, value) => {
  expect(textOrJsonOf('Result', text)).toEqual(value);
});

test.each([
  ['a\nb', 'a\nc\nb', 'a\nc\nb'],
  ['a\r\nb', 'a\nb\n', 'a\r\nb\r\n'],
  ['a\r\nb\nc\rd', 'a\nb\nc\nd', 'a\r\nb\nc\rd'],
  ['a\r\nb\nc\rd', 'a\nB\nc\nd', 'a\r\nB\nc\rd'],
  ['a\r\nb\nc\rd', 'b\nc\nd', 'b\nc\rd'],
])('%j, edited to %j, is sent as %j', (original, edited, sent) => {
  expect(withLineEndsOf(original, edited)).toBe(sent);
});
