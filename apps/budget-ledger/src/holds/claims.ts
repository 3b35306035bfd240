import {
  type Amount,
  type Cap,
  EACH_USER,
  type HoldRequest,
  larger,
  type LimitRequest,
  type Period,
  type Price,
  teamOfBatch,
  teamOfExperiment,
  toNanos,
  worstCostOf,
} from '@belay/messages';
import { digest } from '@belay/store';
import { userInCounter } from './keyed-hashes.ts';
import { budgetsCovering } from './scopes.ts';
import type { Books, BudgetPart, SavedBudget, TeamPart } from './state.ts';

export interface PricedRequest extends HoldRequest {
  /** One for each model of the call. */
  prices: (Price | null)[];
  undeclared: string[];
  worstCase: Amount;
}

export type Request = PricedRequest | LimitRequest;

/** What a request asks of one counter. It has the plain id. Without a `max` it is only counted. */
export interface Claim extends Period {
  counter: string;
  amount: bigint;
  max: bigint | undefined;
  budget?: BudgetPart;
  team?: TeamPart;
}

/** The whole input and the whole output, at the dearest rate of the dearest model. */
export function worstCaseOf(
  { inputTokenBound: inputTokens, call }: HoldRequest,
  prices: (Price | null)[],
): Amount {
  const bound = { inputTokens, outputTokens: call.maxOutputTokens };
  const costs = prices.map((price) => (price ? worstCostOf(bound, price) : 0n));
  const nanos = String(costs.reduce(larger, 0n));
  return { inputTokens, outputTokens: bound.outputTokens, nanos };
}

export function amountIn(
  unit: BudgetPart['unit'],
  { nanos, inputTokens, outputTokens }: Amount,
): bigint {
  return BigInt(unit === 'usd' ? nanos : inputTokens + outputTokens);
}

/** The units that are capped, each with its most in nanodollars or tokens. */
export function maximaOf({ usd, tokens }: Cap): [unit: BudgetPart['unit'], max: bigint][] {
  const maxima: ReturnType<typeof maximaOf> = [];
  if (usd !== undefined) maxima.push(['usd', toNanos(usd)]);
  if (tokens !== undefined) maxima.push(['tokens', BigInt(tokens)]);
  return maxima;
}

/** Its plain id. It goes by the budget's number, since a name may come to count something else. */
export function counterOf(
  { number }: SavedBudget,
  { unit, user }: Omit<BudgetPart, 'name'>,
): string {
  return `budget.${number}.${unit}${user === undefined ? '' : `.${userInCounter(user)}`}`;
}

/** A budget for each user also counts their sum, which has no cap. */
export function capOf(budget: SavedBudget, { unit, user }: BudgetPart): bigint | undefined {
  const cap = budget[unit];
  if (cap === undefined || (budget.scope.user === EACH_USER) !== (user !== undefined))
    return undefined;
  return typeof cap === 'string' ? toNanos(cap) : BigInt(cap);
}

/** Both units are counted whichever is capped, so a cap that is added later knows the spend. */
function budgetClaims(books: Books, request: PricedRequest): Claim[] {
  const covering = budgetsCovering(books, request);
  if (covering.length === 0) return [];
  const { worstCase } = request;
  return covering.flatMap(([name, budget]) => {
    const users = budget.scope.user === EACH_USER ? [undefined, request.user ?? ''] : [undefined];
    const parts = users.flatMap((user): BudgetPart[] => [
      { name, user, unit: 'usd' },
      { name, user, unit: 'tokens' },
    ]);
    const { period, timeZone } = budget;
    return parts.map((part) => ({
      counter: counterOf(budget, part),
      amount: amountIn(part.unit, worstCase),
      max: capOf(budget, part),
      period,
      timeZone,
      budget: part,
    }));
  });
}

/** Whether it is an experiment's or a batch's cap, and so no one run's. */
export const isOfManyRuns = ({ runId }: TeamPart): boolean =>
  runId.startsWith(teamOfExperiment('')) || runId.startsWith(teamOfBatch(''));

function teamClaims(request: PricedRequest): Claim[] {
  return (request.teams ?? []).flatMap(({ runId, cap }) =>
    maximaOf(cap).map(([unit, max]): Claim => ({
      counter: `team.${unit}.${digest(runId).slice(0, 32)}`,
      amount: amountIn(unit, request.worstCase),
      max,
      team: { runId, unit },
      period: 'total',
      timeZone: 'UTC',
    })),
  );
}

/** For a tool's call there is one for each ask, in order. */
export function claimsOf(books: Books, request: Request): Claim[] {
  if (request.type === 'hold.request')
    return [...teamClaims(request), ...budgetClaims(books, request)];
  return request.asks.map(({ counter, amount, max, period, timeZone, action }) => {
    const isWaived = request.countedAt !== undefined || action === 'count';
    return {
      counter,
      amount: BigInt(amount),
      max: isWaived ? undefined : BigInt(max),
      period,
      timeZone,
    };
  });
}
