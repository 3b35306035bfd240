import type { Usage } from './api/runs.ts';
import { addNanos, toUsd } from './money.ts';
import type { Amount, Charge } from './topics/model-calls.ts';

/** A sum of charges. Runs and spend reports add up the same way, so they agree. */
export interface Tally extends Amount {
  estimatedNanos: string;
  unpricedTokens: number;
}

export const EMPTY_TALLY: Tally = {
  inputTokens: 0,
  outputTokens: 0,
  nanos: '0',
  estimatedNanos: '0',
  unpricedTokens: 0,
};

export function tallyOf({ inputTokens, outputTokens, nanos, estimated, priced }: Charge): Tally {
  return {
    inputTokens,
    outputTokens,
    nanos,
    estimatedNanos: estimated ? nanos : '0',
    unpricedTokens: priced ? 0 : inputTokens + outputTokens,
  };
}

export function addTallies(a: Tally, b: Tally): Tally {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    nanos: addNanos(a.nanos, b.nanos),
    estimatedNanos: addNanos(a.estimatedNanos, b.estimatedNanos),
    unpricedTokens: a.unpricedTokens + b.unpricedTokens,
  };
}

export function toUsage(tally: Tally): Usage {
  return {
    inputTokens: tally.inputTokens,
    outputTokens: tally.outputTokens,
    costUsd: toUsd(tally.nanos),
    ...(tally.estimatedNanos !== '0' && { estimatedUsd: toUsd(tally.estimatedNanos) }),
    ...(tally.unpricedTokens > 0 && { unpricedTokens: tally.unpricedTokens }),
  };
}
