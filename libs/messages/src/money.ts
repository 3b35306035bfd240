import { z } from 'zod';
import { closedObject } from './parsing.ts';

const NANOS_PER_USD = 1_000_000_000n;
/** Made on first use, since a process's first format loads ICU's data. */
let ninePlaces: Intl.NumberFormat | undefined;
const USD_HINT =
  'Write dollars as a decimal string in quotes, such as "2.50", to 9 places at most.';

export const Usd = z
  .string({ error: ({ input }) => (input === undefined ? undefined : USD_HINT) })
  .regex(/^\d{1,12}(\.\d{1,9})?$/, USD_HINT);

/** Whole nano-dollars, as a string because a JSON number is exact only up to nine million dollars. */
export const Nanos = z.string().regex(/^\d+$/);

const rateFields = {
  inputPerMillion: Usd,
  outputPerMillion: Usd,
  cachedInputPerMillion: Usd.optional(),
  cacheWritePerMillion: Usd.optional(),
};

export const Price = closedObject({
  ...rateFields,
  /** Rates for the whole call, once its prompt is longer than `overTokens`. */
  longPrompts: z.array(closedObject({ overTokens: z.int().positive(), ...rateFields })).optional(),
});
export type Price = z.infer<typeof Price>;
export type Rates = Omit<Price, 'longPrompts'>;

export interface TokenUsage {
  /** All of them, those that the cache read or wrote included. */
  inputTokens: number;
  cachedInputTokens?: number;
  cacheWriteTokens?: number;
  /** All of them, reasoning included. */
  outputTokens: number;
  reasoningTokens?: number;
}

export function toNanos(usd: string): bigint {
  const point = usd.indexOf('.');
  if (point < 0) return BigInt(usd) * NANOS_PER_USD;
  return BigInt(usd.slice(0, point) + usd.slice(point + 1).padEnd(9, '0'));
}

/** With at least two decimal places, and as many more as the amount needs. */
export function toUsd(nanos: bigint | string): string {
  const fraction = String(BigInt(nanos) % NANOS_PER_USD).padStart(9, '0');
  return `${BigInt(nanos) / NANOS_PER_USD}.${fraction.replace(/0{1,7}$/, '')}`;
}

/** From the number as it is written, so that 0.1 and 0.2 make 0.3. Further places round up. */
export function toBillionths(amount: number): string {
  ninePlaces ??= new Intl.NumberFormat('en', {
    useGrouping: false,
    maximumFractionDigits: 9,
    roundingMode: 'ceil',
  });
  return String(toNanos(ninePlaces.format(Math.abs(amount))));
}

export function toDecimal(billionths: string): string {
  return toUsd(billionths).replace(/\.?0+$/, '');
}

export function addNanos(a: string, b: string): string {
  return String(BigInt(a) + BigInt(b));
}

export const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);

/** The rates that a prompt of up to this length can meet. The last are those of that very length. */
function ratesUpTo(inputTokens: number, price: Price): Rates[] {
  const reached = (price.longPrompts ?? []).filter(({ overTokens }) => inputTokens > overTokens);
  return [price, ...reached.sort((a, b) => a.overTokens - b.overTokens)];
}

function costAt(usage: TokenUsage, rates: Rates): bigint {
  const read = Math.min(usage.cachedInputTokens ?? 0, usage.inputTokens);
  const written = Math.min(usage.cacheWriteTokens ?? 0, usage.inputTokens - read);
  const at = (tokens: number, rate = rates.inputPerMillion): bigint =>
    tokens === 0 ? 0n : BigInt(tokens) * toNanos(rate);
  const perMillion =
    at(usage.inputTokens - read - written) +
    at(read, rates.cachedInputPerMillion) +
    at(written, rates.cacheWritePerMillion) +
    at(usage.outputTokens, rates.outputPerMillion);
  return (perMillion + 999_999n) / 1_000_000n;
}

/** In nano-dollars, rounded up. */
export function costOf(usage: TokenUsage, price: Price): bigint {
  return costAt(usage, ratesUpTo(usage.inputTokens, price).at(-1) ?? price);
}

/** The most that a call within these bounds can cost, whatever the cache does. */
export function worstCostOf(bound: TokenUsage, price: Price): bigint {
  const all = bound.inputTokens;
  const worstAt = (rates: Rates): bigint => {
    const read = rates.cachedInputPerMillion && costAt({ ...bound, cachedInputTokens: all }, rates);
    const written =
      rates.cacheWritePerMillion && costAt({ ...bound, cacheWriteTokens: all }, rates);
    return larger(costAt(bound, rates), larger(read || 0n, written || 0n));
  };
  return ratesUpTo(all, price).map(worstAt).reduce(larger);
}
