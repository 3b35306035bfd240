import { BUDGET_LEASE_MS, type Cap } from '@belay/messages';
import { periodOf } from '@belay/rules';
import type { CheckedClaim } from './assess.ts';
import { amountIn, maximaOf, type PricedRequest } from './claims.ts';

const MOST_CALLS = 8n;
/** One lease takes no more than this part of the room that leases may have. */
const PARTS = 4n;

/** How many worst cases of a call a cap has left, in each of its units. */
function callsUnderCap(
  cap: Cap,
  spent: PricedRequest['spent'],
  { worstCase }: PricedRequest,
): bigint[] {
  return maximaOf(cap).flatMap(([unit, max]) => {
    const amount = amountIn(unit, worstCase);
    return amount === 0n ? [] : (max - amountIn(unit, spent)) / amount;
  });
}

/** Leases stay out of a cap's last 5%, and stop once half of the rest is held. */
function callsUnderClaim({ count, amount, max, ...period }: CheckedClaim, now: number): bigint {
  if (periodOf(now + BUDGET_LEASE_MS, period) !== periodOf(count.usedAt, period)) return 1n;
  if (max === undefined || amount === 0n) return MOST_CALLS;
  const room = (max * 95n) / 100n - BigInt(count.spent) - 2n * BigInt(count.held) - amount;
  return 1n + room / (PARTS * amount);
}

/** How many worst cases to hold for a request that fits. The runs of a team share counters, and so get one. */
export function callsToHold(request: PricedRequest, claims: CheckedClaim[], now: number): bigint {
  const { callsLeft = 0, teams, undeclared, cap, spent, thread } = request;
  if (callsLeft < 1 || teams || undeclared.length > 0) return 1n;
  const least = [
    BigInt(callsLeft + 1),
    ...callsUnderCap(cap, spent, request),
    ...(thread ? callsUnderCap(thread.cap, thread.spent, request) : []),
    ...claims.map((checked) => callsUnderClaim(checked, now)),
  ].reduce((a, b) => (a < b ? a : b), MOST_CALLS);
  return least > 1n ? least : 1n;
}
