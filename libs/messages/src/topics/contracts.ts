import { z } from 'zod';
import { Contract, Pii, Stage } from '../api/contracts.ts';
import { JsonObject } from '../parsing.ts';
import { RunFacts } from './approvals.ts';
import { CommandRef } from './command.ts';

/** How far a value has come through its contract. */
export const Progress = z.object({
  stage: Stage,
  /** The index of the next processor. */
  next: z.int(),
  value: z.unknown(),
  /** False while it is still a model's text. */
  isParsed: z.boolean(),
  stripped: z.array(z.enum(['think', 'fence', 'prose', 'syntax'])),
  /** What `pii.fields` selected in an input before processors reshaped it. */
  fieldValues: z.array(z.unknown()).optional(),
});
export type Progress = z.infer<typeof Progress>;

export const ContractCheck = CommandRef.extend({
  type: z.literal('contract.check'),
  contract: Contract,
  progress: Progress,
  /** Only if a processor reads it. */
  run: RunFacts.optional(),
  pii: z.object({ settings: Pii, salt: z.string() }).optional(),
  /** What the caller reads for each placeholder of an output. That must meet the contract. */
  readings: JsonObject.optional(),
});
export type ContractCheck = z.infer<typeof ContractCheck>;

export const ContractVerdict = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('passed'),
    progress: Progress,
    /** What each placeholder in the value stands for. */
    vault: JsonObject.optional(),
    /** The value with its `readings`. */
    shown: z.unknown().optional(),
  }),
  /** The next processor is a custom step. */
  z.object({ kind: z.literal('delegated'), progress: Progress }),
  z.object({
    kind: z.literal('failed'),
    errors: z.array(z.object({ path: z.string(), message: z.string() })),
  }),
]);
export type ContractVerdict = z.infer<typeof ContractVerdict>;

export const ContractChecked = CommandRef.extend({
  type: z.literal('contract.checked'),
  verdict: ContractVerdict,
});
export type ContractChecked = z.infer<typeof ContractChecked>;
