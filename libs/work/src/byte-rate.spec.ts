import { ByteRate } from './byte-rate.ts';

it.each([
  ['alone', ['a'], 0, [0, 0, 0]],
  ['beside another tenant', ['b', 'a'], 0, [0, 750, 1750]],
  ['after the other has been quiet', ['b', 'a'], 5000, [0, 0, 0]],
])('delays three bodies of 5 MB %s', (_when, seen, laterMs, expected) => {
  let now = 0;
  const rate = new ByteRate(() => now);
  for (const tenant of seen) rate.activity.note(tenant);
  now += laterMs;
  expect([[1, 2, 3].map(() => rate.take('a', 5e6)), rate.take('b', 5e6)]).toEqual([expected, 0]);
});
