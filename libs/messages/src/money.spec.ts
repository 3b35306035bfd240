import * as fc from 'fast-check';
import { costOf, toNanos, toUsd } from './index.ts';

it.each([
  [0n, '0.00'],
  [1n, '0.000000001'],
  [40_000_000n, '0.04'],
  [2_500_000_000n, '2.50'],
  [123_456_789_012_345_678_901n, '123456789012.345678901'],
])('writes %s nano-dollars as %s', (nanos, usd) => {
  expect(toUsd(nanos)).toBe(usd);
});

it('reads back every amount that it writes', () => {
  const amounts = fc.bigInt({ min: 0n, max: 10n ** 21n });
  fc.assert(
    fc.property(amounts, (nanos) => toNanos(toUsd(nanos)) === nanos),
    { seed: 1 },
  );
});

it('charges cached input once, at its own rate', () => {
  const price = { inputPerMillion: '2.50', cachedInputPerMillion: '1.25', outputPerMillion: '10' };
  const usage = { inputTokens: 1000, cachedInputTokens: 900, outputTokens: 10 };
  expect(toUsd(costOf(usage, price))).toBe('0.001475');
});

it('rounds a fraction of a nano-dollar up', () => {
  const price = { inputPerMillion: '0.0375', outputPerMillion: '0' };
  expect(costOf({ inputTokens: 1, outputTokens: 0 }, price)).toBe(38n);
});
