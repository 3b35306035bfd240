import { asText, Pii } from '@belay/messages';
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
  ['06.12.34.56.78', 'PHONE'],
  ['4111111111111111', 'CARD'],
  ['5555-5555-5555-4444', 'CARD'],
  ['4111\u00a01111\u00a01111\u00a01111', 'CARD'],
  ['４１１１１１１１１１１１１１１１', 'CARD'],
  ['3782 822463 10005', 'CARD'],
  ['5555.5555.5555.4444', 'CARD'],
  ['5555 - 5555 - 5555 - 4444', 'CARD'],
  ['5555 \u2014 5555 \u2014 5555 \u2014 4444', 'CARD'],
  ['5555  5555  5555  4444', 'CARD'],
  ['5555/5555/5555/4444', 'CARD'],
  ['5555_5555_5555_4444', 'CARD'],
  ['5555\u00b75555\u00b75555\u00b74444', 'CARD'],
  ['5555\u200b5555\u200b5555\u200b4444', 'CARD'],
  ['5555 5555-5555 4444', 'CARD'],
  ['5555+5555+5555+4444', 'CARD'],
  ['5555%205555%205555%204444', 'CARD'],
  ['55555555 55554444', 'CARD'],
  ['55-55-55-55-55-55-44-44', 'CARD'],
  ['3714 4963 5398 431', 'CARD'],
  ['3714.496353.98431', 'CARD'],
  ['3056 9309 0259 04', 'CARD'],
  ['DE89.3704.0044.0532.0130.00', 'IBAN'],
  ['DE 89 370 400 440 532 013 000', 'IBAN'],
  ['GB29 - NWBK - 601613 - 31926819', 'IBAN'],
  ['DE89 3704 0044\r\n0532 0130 00', 'IBAN'],
  ['MT84 MALT 011000012345 MTLCAST 001S', 'IBAN'],
  ['536.90.4399', 'SSN'],
  ['536 - 90 - 4399', 'SSN'],
  ['jo%2Bshop%40example.org', 'EMAIL'],
  ['j%C3%B6rg%40example%2Eorg', 'EMAIL'],
  ['jo%2540example.org', 'EMAIL'],
  ['%2B14155552671', 'PHONE'],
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
    expect(redactor().text(around.replace('_', () => value))).toBe(
      around.replace('_', `[${label}]`),
    );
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
  'Boston, MA 02115-5000',
  'Jan 05 2024 10:30, on 05 2024 10:30 and May 05 2024 10 people',
  'my parcel 011-7881757-7817810, and 011-7881757-7817810',
  'Order 4111111111111111',
  '{"orderId":4111111111111111}',
  'Mozilla/5.0 Chrome/120.0.0.0 Safari/537.36 Edg/120.0.0.0',
  '{"phones":[],"hotel":{"id":4155552671}}',
  // The digits of each of these pass for a card's.
  '55 55 55 55 55 55 44 44',
  '5555, 5555, 5555, 4444',
  '5555\n5555\n5555\n4444',
  '5555\t5555\t5555\t4444',
  '5555.5555 5555.4444',
  '5555-5555 5555-4444',
  '55555555.55554444',
  '5.555.555.555.554.444 or 5 555 555 555 554 444',
  '1000  5555  5555  5555  4444  2000',
  '1.3.5555.5555.5555.4444',
  'card fees: 55.55 55.55 55.55 44.44',
  'card fees:\n5555.55\n5555.55\n44.44',
  'card uses:\n55\n55\n55\n55\n55\n55\n44\n44',
  'card balance 55555555.55554444',
  '{"card":[5555,5555,5555,4444]}',
  'version 120.10.2210, 1.536.90.4399 and 536.90.4399.1',
  '536 904 399 euros',
  '50%40 of it, 100%25, logo%402x.png and %ed%a0%80',
  'logo@2x.png, @jane, lodash@4.17.21',
])('leaves %s alone', (text) => {
  expect(redactor().text(text)).toBe(text);
});

it.each([
  ['Call me on 4155552671', 'Call me on [PHONE]'],
  ['In that case, 415-555-2671 is mine', 'In that case, [PHONE] is mine'],
  ['About my order. 415-555-2671 is mine', 'About my order. [PHONE] is mine'],
  ['Tel.020 7946 0958', 'Tel.[PHONE]'],
  ['415-555-2671x12', '[PHONE]x12'],
  ['Order 4111 1111 1111 1111', 'Order [CARD]'],
  ['card reference 4111111111111111', 'card reference [CARD]'],
  ['GET /hosts/10.0.0.1', 'GET /hosts/[IP]'],
  ['{"phone": 4155552671, "n": 1}', '{"phone": "[PHONE]", "n": 1}'],
  ['So: [1, -4111111111111111.5]', 'So: [1, "[CARD]"]'],
  ['{"a":"\\" [4111111111111111]"}', '{"a":"\\" [[CARD]]"}'],
  ['"j\\u00fcrgen@example.com \\u00fc a\\u0040b.com"', '"[EMAIL] \\u00fc [EMAIL]"'],
  ['"0171\\/2345678"', '"[PHONE]"'],
  ['SSN 536 904 399, ssn: 536/90/4399', 'SSN [SSN], ssn: [SSN]'],
  ['My card is 55 55 55 55 55 55 44 44.', 'My card is [CARD].'],
  ['Visa: 4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1', 'Visa: [CARD]'],
  ['cardNumber=5555,5555,5555,4444', 'cardNumber=[CARD]'],
  ['the card 5555 5555\n5555 4444 12/29', 'the card [CARD] 12/29'],
  ['3714 4963 5398 431 12/29', '[CARD] 12/29'],
  ['?next=%2Fa%3Fto%3Djo%40example.org%26b&c', '?next=%2Fa%3Fto%3D[EMAIL]%26b&c'],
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
  const shown = one.fields(text);
  expect(shown).not.toMatch(/1/);
  expect(JSON.stringify(restore(JSON.parse(shown), one.vaultOf(shown)))).toBe(text);
});

it.each([
  [
    { name: 'Jo (Jr.)', _text: 'Found Jo (Jr.), twice.' },
    { name: '[FIELD]', _text: 'Found [FIELD], twice.' },
  ],
  [
    { home: { street: 'Elm Row', zip: 10115 }, _text: 'At Elm Row, 10115. Order 101156.' },
    { home: '[FIELD]', _text: 'At [FIELD], [FIELD]. Order 101156.' },
  ],
  [
    [[{ name: 'Ann' }, { name: 'Ann Lee' }], 'Ann Lee, Ann and Annex.'],
    [[{ name: '[FIELD]' }, { name: '[FIELD]' }], '[FIELD], [FIELD] and Annex.'],
  ],
])('replaces a field in the sentences beside an MCP result: %j', (given, shown) => {
  const fields = ['$..name', '$.home'];
  expect(redactor({ fields }).fields(given)).toEqual(shown);
  const one = redactor({ fields, mode: 'placeholder' });
  const held = one.fields(given);
  expect(restore(held, one.vaultOf(JSON.stringify(held)))).toEqual(given);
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
  'card',
  '5555',
  '4444',
  '%20',
];
const JSON_PARTS = ['{"phones":[', '{"a":', '4155552671', '"', ']', '\\u0040'];
const textsOf = (words) =>
  fc
    .array(
      fc.tuple(
        fc.constantFrom(...FOUND.map(([value]) => value), ...words, ...words),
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
  fc.assert(fc.property(textsOf(WORDS), restores), { seed: 1, numRuns: 300 });
});

it('streams only the start of the masked text, wherever the pieces end', () => {
  const streams = (text) => {
    const [whole, mask] = [redactor().text(text), new StreamMask(redactor())];
    for (let end = 1; end <= text.length; end++) {
      const said = mask.of(text.slice(0, end));
      if (!whole.startsWith(said)) throw new Error(`${said} is not the start of ${whole}`);
    }
  };
  for (const words of [WORDS, [...JSON_PARTS, ...JSON_PARTS, ...WORDS]])
    fc.assert(fc.property(textsOf(words), streams), { seed: 2, numRuns: 300 });
});

it.each([
  'The card 5555, 5555, 5555, 4444, then. ',
  'Amex:\n3714\n4963\n5398\n431\nthen. ',
  'Pay to DE 89 3704\n0044 0532\t0130 00\nthen. ',
])('streams no group of %j, and does not hold back what follows', (start) => {
  const [text, mask] = [`${start}A few more words follow `, new StreamMask(redactor())];
  const said = [...text].map((_one, i) => mask.of(text.slice(0, i + 1)));
  expect(said.join()).not.toMatch(/\d/);
  expect(said.at(-1)).toBe(redactor().text(text));
});

it('gives one hash to every spelling of a value, and allows each', () => {
  const hashes = (...texts) => new Set(texts.map((text) => redactor({ mode: 'hash' }).text(text)));
  expect(hashes('jo@example.org', 'jo%40example.org').size).toBe(1);
  expect(hashes('5555555555554444', '5555_5555_5555_4444', '55555555%2055554444').size).toBe(1);
  expect(redactor({ allow: ['jo@.*'] }).text('jo%40example.org')).toBe('jo%40example.org');
});

it('shows no part of a finding at the edge of a range', () => {
  const text = 'to jane@example.com now';
  expect([redactor().range(text, 0, 6), redactor().range(text, 6, 99)]).toEqual([
    { text: 'to [EMAIL]', end: 19 },
    { text: '[EMAIL] now', end: 23 },
  ]);
});

describe('a record', () => {
  const record = {
    name: 'Jane "J" Roe',
    billedTo: 'Jane "J" Roe',
    mobilePhone: '4155552671',
    customer_ssn: '123456789',
    home_phone: 4155552672,
    phone1: '4155552673',
    phoneNumbers: Array(80).fill('4155552674'),
    phone: { home: '4155552675', work: { desk: '4155552676' } },
    order_id: 5018000000009,
    account: '4155559999',
  };

  it.each([
    ['as it is', record],
    ['as JSON text', JSON.stringify(record, null, 2)],
    ['as JSON text in a field', { content: [{ text: JSON.stringify(record) }] }],
  ])('is masked %s, whole and in excerpts', (_name, given) => {
    const one = redactor({ fields: ['$.name'] });
    const value = one.fields(given);
    const text = asText(value);
    let excerpts = '';
    for (let at = 0; at < text.length;) {
      const excerpt = one.range(text, at, at + 50);
      [excerpts, at] = [excerpts + excerpt.text, excerpt.end];
    }
    for (const shown of [asText(one.leaves(value)), excerpts]) {
      expect(shown).not.toMatch(/Jane|Roe|41555526|123456789/);
      expect(JSON.stringify(JSON.parse(shown))).toMatch(/5018000000009.*4155559999/);
    }
  });

  it('comes back from its placeholders, also inside JSON text', () => {
    const [one, given] = [
      redactor({ mode: 'placeholder', fields: ['$.name'] }),
      { text: JSON.stringify(record) },
    ];
    const shown = one.leaves(one.fields(given));
    expect(restore(shown, one.vaultOf(shown.text))).toEqual(given);
  });
});

it('gives an address one placeholder, however JSON spells it', () => {
  const one = redactor({ mode: 'placeholder' });
  const shown = one.text('j\\u00fcrgen@example.com');
  expect(one.vaultOf(shown)).toEqual({ [one.text('jürgen@example.com')]: 'jürgen@example.com' });
});

it('searches a large table of numbers, and gives up on more', () => {
  const rows = Array.from({ length: 20_000 }, (_, i) => `${i} ${i % 97} ${(i * 7919) % 1000} 12.5`);
  const table = rows.join('\n');
  expect(redactor().limited().text(`${table}\n415-555-2671`)).toBe(`${table}\n[PHONE]`);
  expect(() => redactor().limited().text('0 1 '.repeat(240_000))).toThrow('too many numbers');
});
