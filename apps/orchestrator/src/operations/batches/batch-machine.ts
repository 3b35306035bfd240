import type { Settings } from '@belay/access';
import { remindAt, type RowMachine, type Tick } from '@belay/durable';
import { canonicalJson } from '@belay/messages';
import {
  afterChange,
  afterRepeat,
  type Change,
  type Creation,
  created,
} from './decide-requests.ts';
import { afterStep, type Step } from './decide-steps.ts';
import { type BatchRow, hasWork, isErasing, openOf } from './state.ts';

const HELD_BACK_MS = 1000;

export type BatchInput =
  | Creation
  | Change
  | ({ type: 'step' } & Step)
  /** The rows of the inputs before `next` are gone. */
  | { type: 'erased'; next: number };

const hasOpenRuns = ({ counts }: BatchRow): boolean => counts.running + counts.waiting > 0;

/** A run's news may have been lost, so a batch that hears nothing looks at its open runs. */
function afterTick(batch: BatchRow): BatchRow {
  if (batch.isHeldBack) return { ...batch, isHeldBack: false };
  return hasOpenRuns(batch) && !hasWork(batch) ? { ...batch, checkedTo: -1 } : batch;
}

/** What is left in the end keeps its id from being used again. */
function afterErasing(batch: BatchRow, next: number): BatchRow {
  if (!batch.erasure || next <= batch.erasure.next) return batch;
  const erasure = { ...batch.erasure, next };
  return { ...batch, erasure, fields: { agent: batch.fields.agent }, digest: '', claim: undefined };
}

function after(batch: BatchRow, input: BatchInput | Tick): BatchRow {
  switch (input.type) {
    case 'tick':
      return afterTick(batch);
    case 'create':
      return afterRepeat(batch, input);
    case 'step':
      return input.revision === batch.revision ? afterStep(batch, input) : batch;
    case 'erased':
      return afterErasing(batch, input.next);
    default:
      return afterChange(batch, input);
  }
}

/** This row alone decides which inputs have a run, and counts each run's news once. */
export const batchMachine: RowMachine<BatchRow, BatchInput, Settings> = {
  name: 'batches',
  format: 1,
  decide(batch, input, { now }, settings) {
    if (!batch) return input.type === 'create' ? [created(input, settings, now)] : [];
    const next = after(batch, input);
    const isStep = input.type === 'step' && next !== batch;
    if (!isStep && canonicalJson(next) === canonicalJson(batch)) return [];
    // A check that finds nothing is no news, so the pauses between checks grow.
    const isQuiet = input.type === 'tick' || (isStep && next.unsaved.length === 0);
    return [
      {
        ...next,
        revision: batch.revision + 1,
        movedAt: isQuiet ? batch.movedAt : now,
        endedAt: openOf(next) > 0 ? undefined : (batch.endedAt ?? now),
      },
    ];
  },
  owed(batch, { tenant, id: batchId }) {
    if (!hasWork(batch) && !isErasing(batch)) return [];
    const body = { type: 'batch.due', batchId } as const;
    const id = `batch/${batchId}/${batch.revision}`;
    return [{ topic: 'batches', key: `${tenant}/${batchId}`, id, tenant, body }];
  },
  dueAt(batch, now) {
    if (batch.isHeldBack) return now + HELD_BACK_MS;
    const isOpen = hasWork(batch) || hasOpenRuns(batch) || isErasing(batch);
    return isOpen ? remindAt(batch.movedAt, now) : null;
  },
};
