import {
  type Amount,
  type Cap,
  type HoldRequest,
  larger,
  teamOfBatch,
  teamOfExperiment,
  toNanos,
  toUsd,
} from '@belay/messages';
import type { ActiveRun } from '../state.ts';

// What a run may spend, alone and with its team.

export function plus(before: Amount, spent: Amount): Amount {
  return {
    inputTokens: before.inputTokens + spent.inputTokens,
    outputTokens: before.outputTokens + spent.outputTokens,
    nanos: String(BigInt(before.nanos) + BigInt(spent.nanos)),
  };
}

export const spentAgainstCap = ({ spent, inheritedSpend }: ActiveRun): Amount =>
  plus(inheritedSpend, spent);

export const capOf = ({ definition, head }: ActiveRun): Cap =>
  lowerOf(definition.budget ?? {}, head.budget ?? {});

/** In each unit. */
function lowerOf(own: Cap, asked: Cap): Cap {
  const lower = <Given>(
    a: Given | undefined,
    b: Given | undefined,
    size: (given: Given) => bigint,
  ) => (a === undefined || (b !== undefined && size(b) < size(a)) ? b : a);
  return {
    usd: lower(own.usd, asked.usd, toNanos),
    tokens: lower(own.tokens, asked.tokens, BigInt),
  };
}

function less({ usd, tokens }: Cap, spent: Amount): Cap {
  return {
    usd: usd && toUsd(larger(0n, toNanos(usd) - BigInt(spent.nanos))),
    tokens: tokens && Math.max(0, tokens - spent.inputTokens - spent.outputTokens),
  };
}

/** What it and all below it may spend together. The ledger counts that from nothing. */
export function sharedCapOf(run: ActiveRun): Cap {
  const own = less(capOf(run), run.inheritedSpend);
  const { thread } = run;
  const ofThread = run.definition.thread?.budget;
  return thread && ofThread ? lowerOf(own, less(ofThread, thread.memory.spent)) : own;
}

export function teamsOf(run: ActiveRun): HoldRequest['teams'] {
  const { delegates, memory, retrieval } = run.definition;
  // Its embeddings, like its children, may be held side by side.
  const leads =
    (delegates ?? memory ?? retrieval) ? [{ runId: run.id, cap: sharedCapOf(run) }] : [];
  const { experiment } = run.head.trial ?? {};
  const { batch } = run.head;
  const shared = [
    ...(experiment ? [{ runId: teamOfExperiment(experiment.id), cap: experiment.budget }] : []),
    ...(batch?.cap ? [{ runId: teamOfBatch(batch.id), cap: batch.cap }] : []),
  ];
  const teams = [...shared, ...(run.head.parent?.bonds ?? []), ...leads].map(({ runId, cap }) => ({
    runId,
    cap,
  }));
  return teams.length > 0 ? teams : undefined;
}
