// What callers may change of a batch.
import type { Settings } from '@belay/access';
import {
  type Actor,
  BelayError,
  canonicalJson,
  type Cap,
  EMPTY_TALLY,
  type FieldError,
  toNanos,
  validationFailed,
} from '@belay/messages';
import { errorsAt } from '@belay/rules';
import type { BatchRow, Starter } from './state.ts';

const DEFAULT_CONCURRENCY = 10;

export type Creation = { type: 'create'; concurrency?: number } & Pick<
  BatchRow,
  'id' | 'digest' | 'fields' | 'by' | 'runPrefix' | 'total' | 'budget'
>;

export type Change =
  /** Of two pages that would follow the first `from` inputs, only one may be stored. */
  | { type: 'claim'; from: number; digest: string }
  | { type: 'received'; count: number; isHeavy: boolean }
  | { type: 'retry'; by: Starter; budget?: Cap }
  | { type: 'cancel'; by: Actor }
  | { type: 'erase'; by: Actor; withRuns: boolean };

export const conflict = (id: string, words: string): BelayError =>
  new BelayError('conflict', `The batch "${id}" ${words}`);

export function created(creation: Creation, { restores }: Settings, now: number): BatchRow {
  const { type, concurrency = DEFAULT_CONCURRENCY, ...given } = creation;
  return {
    ...given,
    concurrency,
    firstBudget: given.budget,
    restores,
    revision: 0,
    received: 0,
    next: 0,
    counts: { running: 0, waiting: 0, completed: 0, failed: 0, cancelled: 0, again: 0 },
    spent: EMPTY_TALLY,
    unsaved: [],
    round: 0,
    createdAt: now,
    movedAt: now,
  };
}

const sizesOf = ({ usd, tokens }: Cap = {}): Record<keyof Cap, bigint | undefined> => ({
  usd: usd === undefined ? undefined : toNanos(usd),
  tokens: tokens === undefined ? undefined : BigInt(tokens),
});

function isSameCap(one: Cap | undefined, other: Cap): boolean {
  const [a, b] = [sizesOf(one), sizesOf(other)];
  return a.usd === b.usd && a.tokens === b.tokens;
}

/** A repeat may bring another pace, and the versions that a program holds now. */
export function afterRepeat(batch: BatchRow, repeat: Creation): BatchRow {
  const { id, fields, budget, concurrency = batch.concurrency } = repeat;
  if (batch.erasure) throw conflict(id, 'was erased. Use a new id.');
  if (batch.digest !== repeat.digest)
    throw conflict(id, 'exists, with another agent, number of inputs or setting. Use a new id.');
  if (budget && !isSameCap(batch.budget, budget) && !isSameCap(batch.firstBudget, budget))
    throw conflict(
      id,
      `exists, with the budget ${canonicalJson(batch.budget ?? null)}. Leave the budget out. Only a retry can raise it.`,
    );
  return {
    ...batch,
    concurrency,
    fields: { ...batch.fields, held: fields.held ?? batch.fields.held },
  };
}

/** Open runs keep the cap that they began with, and the ledger counts only the units that are capped. */
function raised(cap: Cap | undefined, asked: Cap): Cap | undefined {
  const [was, is] = [sizesOf(cap), sizesOf(asked)];
  const errors = (['usd', 'tokens'] as const).flatMap((unit): FieldError[] => {
    const [before, after] = [was[unit], is[unit]];
    if (after === undefined) return [];
    return errorsAt(
      `budget.${unit}`,
      before === undefined
        ? 'The batch has no such cap, so nothing has been counted for one. Remove this.'
        : after < before && `The cap is ${cap?.[unit]}, and can only be raised. Give more.`,
    );
  });
  if (errors.length > 0) throw validationFailed(errors);
  return cap && { usd: asked.usd ?? cap.usd, tokens: asked.tokens ?? cap.tokens };
}

function retried(before: BatchRow, by: Starter, budget: Cap = {}): BatchRow {
  if (before.cancelledBy)
    throw conflict(before.id, 'was cancelled. Send the inputs that you still want as a new batch.');
  const batch = { ...before, budget: raised(before.budget, budget) };
  const { counts, round } = batch;
  if (counts.failed === 0) return batch;
  const again = counts.again + counts.failed;
  return {
    ...batch,
    counts: { ...counts, failed: 0, again },
    round: round + 1,
    retry: { by, after: -1 },
  };
}

const cancelled = (batch: BatchRow, by: Actor): BatchRow =>
  batch.cancelledBy ? batch : { ...batch, cancelledBy: by, checkedTo: -1 };

export function afterChange(batch: BatchRow, change: Change): BatchRow {
  switch (change.type) {
    case 'claim':
      if (batch.cancelledBy) throw conflict(batch.id, 'was cancelled, and takes no more inputs.');
      if (change.from !== batch.received) return batch;
      if ((batch.claim ?? change.digest) === change.digest)
        return { ...batch, claim: change.digest };
      throw conflict(
        batch.id,
        `is being sent another page from index ${change.from} on. Send that page again, or use a new id.`,
      );
    case 'received': {
      const { count: received, isHeavy } = change;
      if (received <= batch.received) return batch;
      return { ...batch, received, claim: undefined, isHeavy: isHeavy || batch.isHeavy };
    }
    case 'retry':
      return retried(batch, change.by, change.budget);
    case 'cancel':
      return batch.endedAt === undefined ? cancelled(batch, change.by) : batch;
    case 'erase': {
      const { by, withRuns } = change;
      return { ...cancelled(batch, by), erasure: batch.erasure ?? { by, withRuns, next: 0 } };
    }
  }
}
