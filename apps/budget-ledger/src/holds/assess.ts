import {
  type LimitRequest,
  type RunError,
  toDecimal,
  type ToolOutcome,
  toUsd,
} from '@belay/messages';
import { periodOf } from '@belay/rules';
import {
  amountIn,
  type Claim,
  claimsOf,
  isOfManyRuns,
  maximaOf,
  type PricedRequest,
  type Request,
} from './claims.ts';
import { counterIn, fitOf, rolledTo, type IdleRead } from './counters.ts';
import { keyedCounter } from './keyed-hashes.ts';
import type { Books, BudgetPart, Counter } from './state.ts';

/** A claim beside its counter as it is now, with the id that this is stored under. */
export type CheckedClaim = Claim & { count: Counter; fit: ReturnType<typeof fitOf> };

export function checkClaims(
  books: Books,
  request: Request & { idleRead: IdleRead },
  now: number,
): CheckedClaim[] {
  return claimsOf(books, request).map((claim) => {
    const counter = keyedCounter(books.secret, claim.counter);
    const count = rolledTo(now, claim, counterIn(books, request.idleRead, counter));
    const { amount, max, period, timeZone, budget, team } = claim;
    const fit = max === undefined ? 'fits' : fitOf(count, amount, max);
    return { counter, amount, max, period, timeZone, budget, team, count, fit };
  });
}

function exceeded(
  cap: string,
  unit: BudgetPart['unit'],
  amounts: { max: bigint; spent: bigint; asked: bigint },
): RunError {
  const show = (amount: bigint): string =>
    unit === 'usd' ? `$${toUsd(amount)}` : `${amount} tokens`;
  const { max, spent, asked } = amounts;
  return {
    code: 'budget_exceeded',
    message:
      `${cap} is ${show(max)}. It has used ${show(spent)}, and the next call could take ${show(asked)}. ` +
      'Raise the budget, or lower maxOutputTokens.',
  };
}

function nameOf({ budget, team, count, ...period }: CheckedClaim): string {
  if (team && isOfManyRuns(team)) return `The budget of the ${team.runId}`;
  if (team) return `The budget that the run "${team.runId}" shares with its children`;
  const user = budget?.user === undefined ? '' : ` for the user ${JSON.stringify(budget.user)}`;
  const when = periodOf(count.usedAt, period);
  return `The budget "${budget?.name}"${user}${when ? ` for ${when} (${period.timeZone})` : ''}`;
}

/** Why a model call is refused for good, if it is. A run or a thread makes one at a time, so it reports its own spend. */
export function modelDenial(request: PricedRequest, claims: CheckedClaim[]): RunError | undefined {
  const { cap, spent, thread, call, prices, undeclared } = request;
  const own = [
    { whose: 'The run', cap, spent },
    ...(thread ? [{ whose: 'The thread', ...thread }] : []),
  ];
  const unpriced = call.models.find((model, i) => !prices[i] && !undeclared.includes(model));
  const inDollars = claims.find(
    ({ budget, team, max }) => (budget ?? team)?.unit === 'usd' && max !== undefined,
  );
  const capped =
    own.find((one) => one.cap.usd !== undefined)?.whose ?? (inDollars && nameOf(inDollars));
  if (unpriced && capped) {
    const message = `${capped} has a cap in dollars, and "${unpriced}" has no price. In belay.yaml, give that model, or its entry under providers, the vendor's rates in this form: price: {inputPerMillion: '3', outputPerMillion: '15'}.`;
    return { code: 'price_unknown', message };
  }

  for (const one of own) {
    for (const [unit, max] of maximaOf(one.cap)) {
      const amounts = {
        max,
        spent: amountIn(unit, one.spent),
        asked: amountIn(unit, request.worstCase),
      };
      if (amounts.spent + amounts.asked > max) return exceeded(`${one.whose}'s cap`, unit, amounts);
    }
  }
  const over = claims.find(({ fit }) => fit === 'exceeds');
  const part = over?.budget ?? over?.team;
  if (!over || !part) return undefined;
  const amounts = { max: over.max ?? 0n, spent: BigInt(over.count.spent), asked: over.amount };
  return exceeded(nameOf(over), part.unit, amounts);
}

/** Why a tool's call cannot be handed out as it is, if it cannot. A model reads this, so it names no key's value. */
export function toolDenial(
  { asks, needsApproval }: LimitRequest,
  claims: CheckedClaim[],
): ToolOutcome | undefined {
  const passed = asks.flatMap((ask, i) => {
    const checked = claims[i];
    if (checked?.fit !== 'exceeds') return [];
    const used = toDecimal(checked.count.spent);
    const asked = toDecimal(ask.amount);
    return { ...ask, state: `${used} is used, and this call asks for ${asked}.` };
  });
  const [once, denying] = ['once', 'deny'].map((wanted) =>
    passed.find(({ action }) => action === wanted),
  );
  if (once) {
    const message = `The rule "${once.rule}" allows one such call, and one has been made.`;
    return { kind: 'refused', code: 'already_done', rule: once.rule, message };
  }
  if (denying) {
    const message = `The limit "${denying.rule}" denies this call: ${denying.state}`;
    return { kind: 'refused', code: 'limit_exceeded', rule: denying.rule, message };
  }
  const by = passed.flatMap(({ requirement, state }) =>
    requirement ? { ...requirement, reason: `${requirement.reason} ${state}` } : [],
  );
  return needsApproval || by.length > 0 ? { kind: 'needs_approval', by } : undefined;
}
