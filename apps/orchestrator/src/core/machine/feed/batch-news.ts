import type { Outgoing } from '@belay/bus';
import type { Happening } from '@belay/durable';
import type { Run, Wait } from '@belay/messages';
import { waitsOf } from '../../runs/run-view.ts';
import type { RunEvent } from '../events.ts';
import type { RunState } from '../state.ts';

/** Not a pause or a wait for old code: those stop every run, so the whole batch would start. */
const OF_ITS_OWN: Wait['kind'][] = [
  'approval',
  'outcome_unknown',
  'question',
  'confirmation',
  'event',
  'sleep',
  'later',
];

/** A run that is `waiting` here has no work going on, and so leaves its place to the next input. */
export function statusInBatch(run: RunState): Run['status'] {
  if (run.ending) return run.ending.status;
  const waits = waitsOf(run).filter(({ kind }) => kind !== 'child');
  const isIdle = waits.length > 0 && waits.every(({ kind }) => OF_ITS_OWN.includes(kind));
  return isIdle ? 'waiting' : 'running';
}

export function newsForBatch({ seq, before, after }: Happening<RunState, RunEvent>): Outgoing[] {
  const { tenant, head } = after;
  if (head.batch?.index === undefined) return [];
  // The batch knows of an input's first run, but anybody may resume one.
  const isNews = before
    ? statusInBatch(before) !== statusInBatch(after)
    : (head.resumedFrom ?? head.batch.follows);
  const body = { type: 'batch.due', batchId: head.batch.id, index: head.batch.index } as const;
  const key = `${tenant}/${body.batchId}`;
  return isNews ? [{ topic: 'batches', key, id: `batch/${seq}`, tenant, body }] : [];
}
