import type { Usage } from './api/runs.ts';
import { addNanos, toUsd } from './money.ts';
import type { Amount, Charge } from './topics/model-calls.ts';

/** A sum of charges. Runs and spend reports add up the same way, so they agree. */
export interface Tally extends Amount {
  cachedInputTokens: number;
  cacheWriteTokens: number;
  reasoningTokens: number;
  unpricedTokens: number;
  estimatedNanos: string;
  repairNanos: string;
  failedNanos: string;
}

export const EMPTY_TALLY: Tally = {
  inputTokens: 0,
  outputTokens: 0,
  cachedInputTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
  unpricedTokens: 0,
  nanos: '0',
  estimatedNanos: '0',
  repairNanos: '0',
  failedNanos: '0',
};

export function tallyOf(charge: Charge): Tally {
  const { inputTokens, outputTokens, nanos, purpose } = charge;
  return {
    inputTokens,
    outputTokens,
    cachedInputTokens: charge.cachedInputTokens ?? 0,
    cacheWriteTokens: charge.cacheWriteTokens ?? 0,
    reasoningTokens: charge.reasoningTokens ?? 0,
    unpricedTokens: charge.priced ? 0 : inputTokens + outputTokens,
    nanos,
    estimatedNanos: charge.estimated ? nanos : '0',
    repairNanos: purpose === 'repair' ? nanos : '0',
    failedNanos: purpose === 'failure' ? nanos : '0',
  };
}

export function addTallies(a: Tally, b: Tally): Tally {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cachedInputTokens: a.cachedInputTokens + b.cachedInputTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    reasoningTokens: a.reasoningTokens + b.reasoningTokens,
    unpricedTokens: a.unpricedTokens + b.unpricedTokens,
    nanos: addNanos(a.nanos, b.nanos),
    estimatedNanos: addNanos(a.estimatedNanos, b.estimatedNanos),
    repairNanos: addNanos(a.repairNanos, b.repairNanos),
    failedNanos: addNanos(a.failedNanos, b.failedNanos),
  };
}

/** With every part, as a report has them. */
export function toFullUsage(tally: Tally): Required<Usage> {
  return {
    inputTokens: tally.inputTokens,
    outputTokens: tally.outputTokens,
    costUsd: toUsd(tally.nanos),
    estimatedUsd: toUsd(tally.estimatedNanos),
    repairUsd: toUsd(tally.repairNanos),
    failedUsd: toUsd(tally.failedNanos),
    cachedInputTokens: tally.cachedInputTokens,
    cacheWriteTokens: tally.cacheWriteTokens,
    reasoningTokens: tally.reasoningTokens,
    unpricedTokens: tally.unpricedTokens,
  };
}

/** Without the parts that are nothing. */
export function toUsage(tally: Tally): Usage {
  const { inputTokens, outputTokens, costUsd, ...parts } = toFullUsage(tally);
  const present = Object.entries(parts).filter(([, amount]) => Number(amount) > 0);
  return { inputTokens, outputTokens, costUsd, ...Object.fromEntries(present) };
}

/** What has been added since `before`. */
export function tallySince(before: Tally, now: Tally): Tally {
  const negated = Object.entries(before).map(([part, amount]) => [
    part,
    typeof amount === 'string' ? String(-BigInt(amount)) : -amount,
  ]);
  return addTallies(now, Object.fromEntries(negated));
}
