import { z } from 'zod';
import { Actor } from '../api/access.ts';
import { Id } from '../names.ts';

/** The inboxes of the services that keep something of a run. */
export const KEEPERS = ['models', 'tools', 'approvals', 'notices', 'traces', 'audit'] as const;

export const ErasurePart = z.enum(['survey', 'threads', 'erasures', 'ledger', ...KEEPERS]);
export type ErasurePart = z.infer<typeof ErasurePart>;

const OfPart = z.object({
  runId: Id,
  part: ErasurePart,
  /** No message of the run can come any more, so its rows may go too. Until then they stay, empty, as fences. */
  isFinal: z.boolean(),
});

export const EraseOrder = OfPart.extend({
  type: z.literal('erase'),
  by: Actor,
  /** The rows that no index finds by their run. */
  ids: z.array(z.string()),
  /** The run's turn on its thread, and the hashes of the chapters that it wrote there. */
  turn: z
    .object({
      threadId: z.string(),
      number: z.int(),
      chapter: z.string().optional(),
      earlierChapters: z.array(z.string()).optional(),
    })
    .optional(),
});
export type EraseOrder = z.infer<typeof EraseOrder>;

export const Erased = OfPart.extend({ type: z.literal('erased') });
export type Erased = z.infer<typeof Erased>;

/** Takes a name out of the ledger. With a `runId`, that run's erasure awaits the report. */
export const EraseUser = z.object({
  type: z.literal('user.erase'),
  user: z.string(),
  runId: Id.optional(),
});

/** The ledger asks itself for the next page of its pass through the journal. */
export const EraseStep = z.object({ type: z.literal('erase.step'), step: z.int() });

/** One page of the search for runs that have been kept long enough. */
export const RetentionSweep = z.object({
  type: z.literal('retention.sweep'),
  after: z.string().optional(),
});
export type RetentionSweep = z.infer<typeof RetentionSweep>;
