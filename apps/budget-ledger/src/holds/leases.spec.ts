import { callsToHold } from './leases.ts';

const NOW = Date.parse('2026-01-05T09:00:00Z');
const NOTHING = { inputTokens: 0, outputTokens: 0, nanos: '0' };
const request = {
  worstCase: { inputTokens: 90, outputTokens: 10, nanos: '1000000000' },
  ...{ callsLeft: 20, undeclared: [], cap: {}, spent: NOTHING },
};
/** Of a counter on which the call's worst case is 1. */
const counter = (max, spent = 0, held = 0, usedAt = NOW) => ({
  ...{ amount: 1n, max: BigInt(max), period: 'day', timeZone: 'UTC' },
  count: { spent, held, usedAt },
});

it.each([
  ['with no cap', {}, [], 8],
  ['near its last turn', { callsLeft: 2 }, [], 3],
  ['at its last turn', { callsLeft: 0 }, [], 1],
  ['under its own cap', { cap: { usd: '3.5' } }, [], 3],
  [
    'under its own cap in tokens',
    { cap: { tokens: 450 }, spent: { ...NOTHING, inputTokens: 200 } },
    [],
    2,
  ],
  ["under its thread's cap", { thread: { cap: { usd: '2' }, spent: NOTHING } }, [], 2],
  ['in a team', { teams: [] }, [], 1],
  ['with a model that is not declared', { undeclared: ['gone'] }, [], 1],
  ['far from a budget', {}, [counter(1000)], 8],
  ['near a budget', {}, [counter(1000), counter(1000, 940)], 3],
  ["in a budget's last 5%", {}, [counter(1000, 950)], 1],
  ['when half of a budget is held', {}, [counter(1000, 0, 475)], 1],
])('holds so many calls for a run %s', (_where, changes, claims, calls) =>
  expect(callsToHold({ ...request, ...changes }, claims, NOW)).toBe(BigInt(calls)),
);

it('gives no lease that would outlast its period', () => {
  const late = Date.parse('2026-01-05T23:59:56Z');
  expect(callsToHold(request, [counter(1000, 0, 0, late)], late)).toBe(1n);
});
