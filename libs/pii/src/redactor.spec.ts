import { Pii } from '@belay/messages';
import * as fc from 'fast-check';
import { Redactor, restore, StreamMask } from './index.ts';

const redactor = (settings = {}, known) =>
  new Redactor(Pii.parse({ mode: 'mask', ...settings }), 'salt', known);

const FOUND = [
  ["o'neil+shop@mail.example.co.uk", 'EMAIL'],
  ['JÖRG@MÜNCHEN.DE', 'EMAIL'],
  ['+1 (415) 555-2671', 'PHONE'],
  ['+14155552671', 'PHONE'],
  ['(415) 555-2671', 'PHONE'],
  ['415.555.2671', 'PHONE'],
  ['+44 (0)20 7946 0958', 'PHONE'],
  ['020 7946 0958', 'PHONE'],
  ['0049 30 901820', 'PHONE'],
  ['0171/2345678', 'PHONE'],
  ['06 12 34 56 78', 'PHONE'],
  ['4111111111111111', 'CARD'],
  ['5555-5555-5555-4444', 'CARD'],
  ['4111\u00a01111\u00a01111\u00a01111', 'CARD'],
  ['４１１１１１１１１１１１１１１１', 'CARD'],
  ['3782 822463 10005', 'CARD'],
  ['DE89370400440532013000', 'IBAN'],
  ['de89 3704 0044 0532 0130 00', 'IBAN'],
  ['MT84 MALT 0110 0001 2345 MTLC AST0 01S', 'IBAN'],
  ['BE68 5390 0754 7034', 'IBAN'],
  ['536-90-4399', 'SSN'],
  ['192.168.0.1', 'IP'],
  ['2001:db8::8a2e:370:7334', 'IP'],
  ['::ffff:192.0.2.1', 'IP'],
];

it.each(FOUND)('finds %s', (value, label) => {
  for (const around of [
    '_',
    'It is _.',
    '(_) and more',
    'a,_;b',
    '"_"',
    'line\\n_\\nline',
    '请联系_谢谢',
  ])
    expect(redactor().text(around.replace('_', value))).toBe(around.replace('_', `[${label}]`));
});

it.each([
  'Order 4000123456',
  'Order 4155552671',
  'order no. 415-555-2671',
  'ORD-415-555-2671',
  '112-4567890-1234567',
  '4111 1111 1111 1112',
  '1766650000000 and 0.4111111111111111',
  'DE88 3704 0044 0532 0130 00',
  '000-12-3456 or 536904399',
  '2026-12-25 12:30:45, 01.02.2026 10:00, 05/06/2026',
  '1,234,567.89 or 1 234 567 euros',
  '999.1.1.1, 1.2.3.4.5, version 1.2.3.4, std::bad_alloc, a::b',
  '550e8400-e29b-41d4-a716-446655440000',
  'logo@2x.png, @jane, lodash@4.17.21',
])('leaves %s alone', (text) => {
  expect(redactor().text(text)).toBe(text);
});

it.each([
  ['Call me on 4155552671', 'Call me on [PHONE]'],
  ['SSN: 536904399', 'SSN: [SSN]'],
  ['4111 1111 1111 1111 123', '[CARD] 123'],
  ['2026 4111 1111 1111 1111', '2026 [CARD]'],
  ['+1 415 555 2671 2 times', '[PHONE] 2 times'],
])('reads %s by what stands around it', (text, masked) => {
  expect(redactor().text(text)).toBe(masked);
});

it('keeps to its kinds, regions and allow-list', () => {
  const text = 'help@shop.example, me@shop.example, 612 34 56 78, (415) 555-2671, 10.0.0.1';
  expect(
    redactor({ kinds: ['email', 'phone'], regions: ['es'], allow: ['help@.*'] }).text(text),
  ).toBe('help@shop.example, [EMAIL], [PHONE], (415) 555-2671, 10.0.0.1');
});

it('keeps JSON well formed, and reads a key as a label', () => {
  const value = {
    'a@b.com': [4111111111111111, 5, null],
    mobilePhone: '4155552671',
    order_id: '415-555-2671',
  };
  expect(redactor().leaves(value)).toEqual({
    '[EMAIL]': ['[CARD]', 5, null],
    mobilePhone: '[PHONE]',
    order_id: '415-555-2671',
  });
});

it('restores fields as they were, whatever their names and types', () => {
  const text = '{"it\'s \\"\\\\\\n":{"zip":10115},"__proto__":{"zip":[1]},"none":{"zip":null}}';
  const one = redactor({ mode: 'placeholder', fields: ['$..zip', '$..zip[0]'] });
  const shown = JSON.stringify(one.fields(text));
  expect(shown).not.toMatch(/1/);
  expect(JSON.stringify(restore(JSON.parse(shown), one.vaultOf(shown)))).toBe(text);
});

const WORDS = [
  'order',
  'phone:',
  'please',
  'to',
  'ABCD',
  '12',
  '2026',
  '-',
  '(',
  '+',
  '.',
  '好',
  '😀',
  '\\n',
  'x@',
];
const texts = fc
  .array(
    fc.tuple(
      fc.constantFrom(...FOUND.map(([value]) => value), ...WORDS, ...WORDS),
      fc.constantFrom(' ', ' ', ', ', '\n', ''),
    ),
    { maxLength: 14 },
  )
  .map((parts) => parts.flat().join(''));

it('restores any text that it has masked', () => {
  const restores = (text) => {
    const one = redactor({ mode: 'placeholder' });
    const shown = one.text(text);
    expect(restore(shown, one.vaultOf(shown) ?? {})).toBe(text);
  };
  fc.assert(fc.property(texts, restores), { seed: 1, numRuns: 300 });
});

it('streams only the start of the masked text, wherever the pieces end', () => {
  const streams = (text) => {
    const [whole, mask] = [redactor().text(text), new StreamMask(redactor())];
    for (let end = 1; end <= text.length; end++) {
      const said = mask.of(text.slice(0, end));
      if (!whole.startsWith(said)) throw new Error(`${said} is not the start of ${whole}`);
    }
  };
  fc.assert(fc.property(texts, streams), { seed: 2, numRuns: 300 });
});

it('shows no part of a finding at the edge of a range', () => {
  const text = 'to jane@example.com now';
  expect([redactor().range(text, 0, 6), redactor().range(text, 6, 99)]).toEqual([
    { text: 'to [EMAIL]', end: 19 },
    { text: '[EMAIL] now', end: 23 },
  ]);
});
