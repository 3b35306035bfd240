import { z } from 'zod';
import { Cap } from '../api/cap.ts';
import { Id } from '../names.ts';

/** A batch has work to do, or the run of its input `index` has news. It reads what, so a late copy does no harm. */
export const BatchDue = z.object({
  type: z.literal('batch.due'),
  batchId: Id,
  index: z.int().optional(),
});

/** What binds the runs of a batch, and all below them. */
export const BatchTerms = z.object({ id: Id, cap: Cap.optional() });
export type BatchTerms = z.infer<typeof BatchTerms>;

/** To the ledger, the runs of a batch are one team. No run's id has a space. */
export const teamOfBatch = (id: string): string => `batch ${id}`;
