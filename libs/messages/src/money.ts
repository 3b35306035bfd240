import { z } from 'zod';
import { closedObject } from './parsing.ts';

const NANOS_PER_USD = 1_000_000_000n;
const USD_HINT =
  'Write dollars as a decimal string in quotes, such as "2.50", to 9 places at most.';

export const Usd = z
  .string({ error: ({ input }) => (input === undefined ? undefined : USD_HINT) })
  .regex(/^\d{1,12}(\.\d{1,9})?$/, USD_HINT);

/** Whole nano-dollars, as a string because a JSON number is exact only up to nine million dollars. */
export const Nanos = z.string().regex(/^\d+$/);

export const Price = closedObject({
  inputPerMillion: Usd,
  outputPerMillion: Usd,
  cachedInputPerMillion: Usd.optional(),
});
export type Price = z.infer<typeof Price>;

export interface TokenUsage {
  /** All of them, the cached ones included. */
  inputTokens: number;
  cachedInputTokens?: number;
  outputTokens: number;
}

export function toNanos(usd: string): bigint {
  const [whole = '0', fraction = ''] = usd.split('.');
  return BigInt(whole) * NANOS_PER_USD + BigInt(fraction.padEnd(9, '0'));
}

/** With at least two decimal places, and as many more as the amount needs. */
export function toUsd(nanos: bigint | string): string {
  const fraction = String(BigInt(nanos) % NANOS_PER_USD).padStart(9, '0');
  return `${BigInt(nanos) / NANOS_PER_USD}.${fraction.replace(/0{1,7}$/, '')}`;
}

export function addNanos(a: string, b: string): string {
  return String(BigInt(a) + BigInt(b));
}

/** In nano-dollars, rounded up. */
export function costOf(usage: TokenUsage, price: Price): bigint {
  const cached = Math.min(usage.cachedInputTokens ?? 0, usage.inputTokens);
  const perMillion =
    BigInt(usage.inputTokens - cached) * toNanos(price.inputPerMillion) +
    BigInt(cached) * toNanos(price.cachedInputPerMillion ?? price.inputPerMillion) +
    BigInt(usage.outputTokens) * toNanos(price.outputPerMillion);
  return (perMillion + 999_999n) / 1_000_000n;
}
