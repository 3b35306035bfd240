import {
  checkPath,
  checkPattern,
  checkSchema,
  linearPattern,
  select,
  tryCondition,
  validateAgainst,
} from './index.ts';

// Each of these would run for hours.

it('stops a schema whose references double at each step', async () => {
  const level = (i) => (i === 60 ? true : { allOf: Array(2).fill({ $ref: `#/$defs/${i + 1}` }) });
  const $defs = Object.fromEntries(Array.from({ length: 61 }, (_, i) => [i, level(i)]));
  const schema = { $defs, properties: { a: { $ref: '#/$defs/0' } } };
  expect(await validateAgainst(schema, { a: 1 })).toEqual([
    { path: '', message: expect.stringContaining('takes over') },
  ]);
  expect(await validateAgainst(schema, { b: 1 })).toEqual([]);
});

it('stops nested CEL macros', () => {
  const args = { list: Array(1000).fill(1) };
  const expression = `${'args.list.all(x, '.repeat(4)}true${')'.repeat(4)}`;
  expect(tryCondition(expression, { args, run: {} })).toEqual({
    fault: expect.stringContaining('takes over'),
  });
});

it('stops a JSONPath whose pattern backtracks', () => {
  expect(() => select([`${'a'.repeat(60)}!`], "$[?match(@, '(a+)+')]")).toThrow('takes over');
});

it.each([
  ['$[?match(@, "(a+)+b")]', 'cannot use match()'],
  ['$.a[?@.b && !search(@.c, "x")]', 'cannot use search()'],
  ['$[?foo(@)]', 'no function foo()'],
  ['$[?length(@, @) > 1]', 'one argument'],
])('refuses the path %s', (path, words) => {
  expect([checkPath(path), checkPath('$[?length(@.match) > count(@.*)]')]).toEqual([
    expect.stringContaining(words),
    undefined,
  ]);
});

it('refuses what would take long to compile', async () => {
  expect(checkPattern('a{1000}'.repeat(100))).toMatch('too large');
  const allOf = Array.from({ length: 300 }, (_, i) => ({ pattern: `${i}.{999}` }));
  for (const schema of [{ allOf }, { description: 'x'.repeat(300_000) }])
    expect(await checkSchema(schema)).toHaveLength(1);
});

it('gives large honest work its answer', async () => {
  const schema = { items: { properties: { id: { pattern: '^[a-z]+$' } } } };
  const items = Array(5000).fill({ id: 'abc' });
  expect([
    await validateAgainst(schema, items),
    await validateAgainst(schema, [...items, { id: '1' }]),
  ]).toMatchObject([[], [{ path: '[5000].id' }]]);
  expect(linearPattern('needle').test(`${'x'.repeat(2e6)}needle`)).toBe(true);
});
