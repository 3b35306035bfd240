import { z } from 'zod';
import { TrialTerms } from '../api/trials.ts';
import { Limit } from '../api/agents.ts';
import { Cap } from '../api/cap.ts';
import { Pii } from '../api/contracts.ts';
import { Held } from '../api/held.ts';
import { PolicyRule } from '../api/policy.ts';
import { Variables } from '../api/reasoning.ts';
import { Ancestor } from '../api/runs.ts';
import { Nanos } from '../money.ts';
import { JsonObject } from '../parsing.ts';
import { BatchTerms } from './batches.ts';

/** What an ancestor holds all runs below it to. */
export const Bond = Ancestor.extend({
  policy: z.array(PolicyRule),
  cap: Cap,
  /** With whose counts they are, and those that they go on with after an edit. */
  limits: z
    .object({ list: z.array(Limit), owner: z.string(), keptCounts: JsonObject.optional() })
    .optional(),
});
export type Bond = z.infer<typeof Bond>;

/** A call that has been carried out. */
export const Effect = z.object({
  tool: z.string(),
  /** Of the call as it ran and, if a person changed it, as it was proposed. */
  digests: z.array(z.string()),
  idempotencyKey: z.string(),
  /** The event that holds its result. */
  source: z.object({ runId: z.string(), seq: z.int() }),
  isWait: z.boolean().optional(),
  /** Of the run that was forked. Not even an idempotent tool gets this call again. */
  isOfFork: z.boolean().optional(),
  /** Only a retry is answered with it. An equal call at another time is a new one. */
  mayRepeat: z.boolean().optional(),
  /** Of the state that it was made on. */
  stateDigest: z.string().optional(),
  /** Of its tool's description and schema, since two agents may mean different tools by one name. */
  toolDigest: z.string().optional(),
  /** Of the name and the input of the async workflow that made it as a child. */
  workDigest: z.string().optional(),
  /** It is of another run of the team, and of no earlier try. */
  isOfTeam: z.boolean().optional(),
});
export type Effect = z.infer<typeof Effect>;

export const ChildTerms = z.object({
  agent: z.string(),
  /** Of an agent that is not saved, as for a workflow's choice. */
  definition: JsonObject.optional(),
  /** From the first run down to the parent. */
  bonds: z.array(Bond),
  maxDepth: z.int(),
  pii: Pii.optional(),
  variables: Variables.optional(),
  /** Those of earlier tries, which it must not make again. */
  effects: z.array(Effect).optional(),
  trial: TrialTerms.optional(),
  held: Held.optional(),
  batch: BatchTerms.optional(),
});
export type ChildTerms = z.infer<typeof ChildTerms>;

/** What the child of a call has done. */
export const ChildWork = z.object({
  runId: z.string(),
  spent: z.object({
    inputTokens: z.int(),
    outputTokens: z.int(),
    cachedInputTokens: z.int(),
    cacheWriteTokens: z.int(),
    reasoningTokens: z.int(),
    unpricedTokens: z.int(),
    nanos: Nanos,
    estimatedNanos: Nanos,
    repairNanos: Nanos,
    failedNanos: Nanos,
  }),
  hadEffects: z.boolean(),
  effects: z.array(Effect).optional(),
});
export type ChildWork = z.infer<typeof ChildWork>;

/** To the ledger, the runs of an experiment are one team. No run's id has a space. */
export const teamOfExperiment = (id: string): string => `experiment ${id}`;
