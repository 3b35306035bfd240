import { matchesGlob } from './index.ts';

it.each([
  ['shop.*', 'shop.refund', true],
  ['shop.*', 'shop_refund', false],
  ['v?', 'v2', true],
  ['c++/*.py', 'c++/build.py', true],
  ['old (2/*', 'old (2/a', true],
  ['[id]/*.js', '[id]/a.js', true],
  ['[id]/*.js', 'd/a.js', false],
  ['a.sh|*.py', 'a.sh.bak', false],
  ['$batch*', '$batch2', true],
  ['a\\k<b>{2}^*', 'a\\k<b>{2}^', true],
  ['*:cancel', 'a\nb:cancel', true],
])('takes only * and ? of the glob %j as wildcards, against %j', (glob, name, matches) =>
  expect(matchesGlob(glob, name)).toBe(matches),
);
