import { excessOf } from './excess.ts';

const price = { inputPerMillion: '1000', outputPerMillion: '2000' };
const tiered = { ...price, longPrompts: [{ ...price, overTokens: 500, inputPerMillion: '9000' }] };
const request = {
  inputTokenBound: 1000,
  call: { maxOutputTokens: 100 },
  prices: [price],
  cap: {},
  spent: { inputTokens: 100, outputTokens: 0, nanos: '100000000' },
};
const team = (runId) => ({ team: { runId, unit: 'tokens' }, max: 1000n, count: { spent: '200' } });

it.each([
  ['a cap that it just fits', { cap: { usd: '1.30' } }, [], undefined],
  ['a cap in dollars', { cap: { usd: '1' } }, [], 300],
  ['the tighter of two units', { cap: { usd: '1', tokens: 600 } }, [], 600],
  ['a dearer rate for long prompts', { cap: { usd: '2' }, prices: [price, tiered] }, [], 500],
  ['a cap that the output alone passes', { cap: { usd: '0.25' } }, [], 1001],
  ["its parent's cap", {}, [team('parent')], 300],
  ['a named budget', {}, [{ budget: {}, max: 1n, count: { spent: '1' } }], undefined],
])('finds the excess of a prompt over %s', (_what, changes, claims, excess) => {
  expect(excessOf({ ...request, ...changes }, claims)).toBe(excess);
});
