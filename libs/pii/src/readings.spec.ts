import { readingsOf, readText, readValue } from './readings.ts';

const placeholderOf = (kind) => `[${kind}_abcdefghij]`;

it.each([
  ['EMAIL', 'jane.doe@example.com', 'j***@example.com'],
  ['PHONE', '+49 30 90 18 20', '*** 1820'],
  ['PHONE', 4155552671, '*** 2671'],
  ['CARD', '4111-1111-1111-1234', '**** 1234'],
  ['IBAN', 'DE89 3704 0044 0532 0130 00', 'DE** **** 3000'],
  ['SSN', '536-90-4399', '***-**-4399'],
  ['IP', '203.0.113.7', '203.***'],
  ['IP', '2001:db8::7', '2001:***'],
  ['FIELD', { street: 'Elm Street 7' }, '***'],
])('masks the %s %j as %s', (kind, value, mask) => {
  const text = `It is ${placeholderOf(kind)}.`;
  const readings = readingsOf(text, { [placeholderOf(kind)]: value }, () => false);
  expect(readText(text, readings)).toBe(`It is ${mask}.`);
});

it('hides a placeholder that stands for nothing', () => {
  const text = placeholderOf('EMAIL');
  expect(
    readText(
      text,
      readingsOf(text, {}, () => true),
    ),
  ).toBe('***');
});

it('keeps a text a text, and JSON in it well formed', () => {
  const [phone, name] = ['PHONE', 'FIELD'].map(placeholderOf);
  const readings = { [phone]: 4155552671, [name]: 'Jo "J" Doe' };
  expect(
    [phone, { phone }, `{"name": "${name}"}`].map((value) => readValue(value, readings)),
  ).toEqual(['4155552671', { phone: 4155552671 }, '{"name": "Jo \\"J\\" Doe"}']);
});
