import { restore } from './placeholders.ts';

const vault = { '[EMAIL_kwmtrabqhz]': 'jo@example.org', '[PHONE_zzyxwvutsr]': 4155552671 };

it.each([
  'EMAIL_kwmtrabqhz',
  '[email_kwmtrabqhz]',
  '[EMAIL_KWMTRABQHZ]',
  '[EMAIL\\_kwmtrabqhz]',
  '\\[EMAIL\\_kwmtrabqhz\\]',
  '[ EMAIL_kwmtrabqhz ]',
  '[Email kwmtrabqhz]',
  'EMAIL-kwmtrabqhz',
  '{EMAIL_kwmtrabqhz}',
  '{{EMAIL_kwmtrabqhz}}',
  '${EMAIL_kwmtrabqhz}',
  '【EMAIL_kwmtrabqhz】',
])('restores %s, alone, as a key and in a sentence', (written) => {
  expect(restore({ [written]: [written, `Write to ${written}.`] }, vault)).toEqual({
    'jo@example.org': ['jo@example.org', 'Write to jo@example.org.'],
  });
});

it.each([
  ['<EMAIL_kwmtrabqhz>', 'jo@example.org'],
  ['(EMAIL_kwmtrabqhz)', 'jo@example.org'],
  ['[EMAIL_kwmtrabqhz', 'jo@example.org'],
  ['`EMAIL_kwmtrabqhz`', 'jo@example.org'],
  ['phone_zzyxwvutsr', 4155552671],
  ['Jo <EMAIL_kwmtrabqhz>', 'Jo <jo@example.org>'],
  ['[EMAIL_kwmtrabqhz, PHONE_zzyxwvutsr]', '[jo@example.org, 4155552671]'],
  ['{[EMAIL_kwmtrabqhz]}', '{jo@example.org}'],
  ['{"tel":"PHONE_zzyxwvutsr"}', '{"tel":4155552671}'],
])('restores %s as %s', (written, real) => {
  expect(restore(written, vault)).toBe(real);
});

it.each([
  'kwmtrabqhz',
  'kwmtrabqhz@example.com',
  'CARD_kwmtrabqhz',
  '[EMAIL_kwmtrabqh]',
  '[EMAIL_kwmtrabqhzz]',
  'to email_kxmtrabqhz now',
  'EMAIL_kwmtr...',
  '?to=%5BEMAIL_kwmtrabqhz%5D',
  'EMAIL_aaaaaaaaaa',
  '[EMAIL]',
  '[EMAIL_1]',
])('refuses %s', (written) => {
  expect(() => restore({ to: written }, vault)).toThrow('with its square brackets');
});

it.each([
  'email_newsletter',
  'EMAIL_NEWSLETTER',
  'FIELD_identifier',
  'Dear [EMAIL], your phone connection is back.',
  '[CARD]',
])('leaves %s alone', (text) => {
  expect(restore(text, vault)).toBe(text);
});

it('does not search the values that it puts back', () => {
  expect(restore('[EMAIL_kwmtrabqhz].', { '[EMAIL_kwmtrabqhz]': 'EMAIL_newsletter@a.org' })).toBe(
    'EMAIL_newsletter@a.org.',
  );
});
