import type { CheckedClaim } from './assess.ts';
import { amountIn, isOfManyRuns, maximaOf, type PricedRequest, worstCaseOf } from './claims.ts';

/** What is left of the run's own cap, and of each that it shares with the runs above and below it. */
function roomsOf({ cap, spent }: PricedRequest, claims: CheckedClaim[]) {
  const own = maximaOf(cap).map(([unit, max]) => ({ unit, left: max - amountIn(unit, spent) }));
  const shared = claims.flatMap(({ team, max = 0n, count }) =>
    team && !isOfManyRuns(team) ? { unit: team.unit, left: max - BigInt(count.spent) } : [],
  );
  return [...own, ...shared];
}

/**
 * By how much a prompt's bound is too large for its run's caps, if it is. That is more than the whole
 * bound if no prompt would fit. A price may rise with a prompt's length, so it is found by bisection.
 */
export function excessOf(request: PricedRequest, claims: CheckedClaim[]): number | undefined {
  const rooms = roomsOf(request, claims);
  const fits = (inputTokenBound: number): boolean => {
    const worstCase = worstCaseOf({ ...request, inputTokenBound }, request.prices);
    return rooms.every(({ unit, left }) => amountIn(unit, worstCase) <= left);
  };
  let [fitting, tooLarge] = [-1, request.inputTokenBound];
  if (fits(tooLarge)) return undefined;
  while (tooLarge - fitting > 1) {
    const middle = Math.floor((fitting + tooLarge) / 2);
    if (fits(middle)) fitting = middle;
    else tooLarge = middle;
  }
  return request.inputTokenBound - fitting;
}
