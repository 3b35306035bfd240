import { type Amount, costOf, type HoldRequest, type Price, type RunError } from '@belay/messages';
import { toNanos, toUsd } from '@belay/messages';

export type Prices = (Price | null)[];

/** The whole input and the whole output, at the dearest rate of the dearest model. */
export function worstCaseOf(
  { inputTokenBound: inputTokens, call }: HoldRequest,
  prices: Prices,
): Amount {
  const usage = { inputTokens, outputTokens: call.maxOutputTokens };
  const costs = prices.flatMap((price) =>
    price
      ? [costOf(usage, price), costOf({ ...usage, cachedInputTokens: inputTokens }, price)]
      : [],
  );
  return { ...usage, nanos: String(costs.reduce((most, cost) => (cost > most ? cost : most), 0n)) };
}

/** Why the run's cap forbids this call, if it does. A run makes one model call at a time. */
export function denialOf(request: HoldRequest, prices: Prices): RunError | undefined {
  const { cap, spent, call } = request;
  const asked = worstCaseOf(request, prices);
  const exceeded = (limit: string, used: string, more: string): RunError => ({
    code: 'budget_exceeded',
    message:
      `The run's cap is ${limit}. It has used ${used}, and its next call could take ${more}. ` +
      'Raise the budget, or lower maxOutputTokens.',
  });

  if (cap.usd !== undefined) {
    const unpriced = call.models.find((_model, i) => !prices[i]);
    if (unpriced) {
      const message = `The run has a cap in dollars, and "${unpriced}" has no price. Add one in belay.yaml.`;
      return { code: 'price_unknown', message };
    }
    if (BigInt(spent.nanos) + BigInt(asked.nanos) > toNanos(cap.usd)) {
      return exceeded(`$${cap.usd}`, `$${toUsd(spent.nanos)}`, `$${toUsd(asked.nanos)}`);
    }
  }
  const [used, more] = [
    spent.inputTokens + spent.outputTokens,
    asked.inputTokens + asked.outputTokens,
  ];
  return used + more > (cap.tokens ?? Infinity)
    ? exceeded(`${cap.tokens} tokens`, `${used}`, `${more}`)
    : undefined;
}
