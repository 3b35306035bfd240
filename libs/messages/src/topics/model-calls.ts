import { z } from 'zod';
import { Budget } from '../api/agents.ts';
import { RunError } from '../api/runs.ts';
import { Nanos, Price } from '../money.ts';
import { CommandRef, Millis } from './command.ts';
import { ProposedCall, TranscriptSegment } from './transcript.ts';

export const ModelCall = z.object({
  models: z.array(z.string()).min(1),
  transcript: TranscriptSegment,
  maxOutputTokens: z.int(),
  activeMsLeft: Millis,
});
export type ModelCall = z.infer<typeof ModelCall>;

export const Amount = z.object({ inputTokens: z.int(), outputTokens: z.int(), nanos: Nanos });
export type Amount = z.infer<typeof Amount>;

export const Charge = Amount.extend({
  model: z.string(),
  estimated: z.boolean(),
  priced: z.boolean(),
});
export type Charge = z.infer<typeof Charge>;

export const Grant = z.object({
  /** Counts up for each tenant, so a repeated request's second hold is told from its first. */
  number: z.int(),
  worstCase: Amount,
  /** One for each model of the call; null where it has no price. */
  prices: z.array(Price.nullable()),
});
export type Grant = z.infer<typeof Grant>;

export const HoldRequest = CommandRef.extend({
  type: z.literal('hold.request'),
  agent: z.string(),
  user: z.string().nullable(),
  call: ModelCall,
  inputTokenBound: z.int(),
  cap: Budget,
  spent: Amount,
});
export type HoldRequest = z.infer<typeof HoldRequest>;

/** The call is over for good. `billed` says under which grant it cost what, if anything. */
export const HoldClose = CommandRef.extend({
  type: z.literal('hold.close'),
  billed: z.object({ grant: z.int(), charge: Charge }).nullable(),
});

export const ModelCommand = z.discriminatedUnion('type', [
  CommandRef.extend({ type: z.literal('model.call'), call: ModelCall, grant: Grant }),
  CommandRef.extend({ type: z.literal('model.deny'), error: RunError }),
  CommandRef.extend({ type: z.literal('model.withdraw') }),
  CommandRef.extend({ type: z.literal('model.inquire') }),
]);
export type ModelCommand = z.infer<typeof ModelCommand>;

export const ModelAnswer = z.object({
  text: z.string(),
  calls: z.array(ProposedCall),
  finish: z.enum(['complete', 'cut', 'refused']),
});
export type ModelAnswer = z.infer<typeof ModelAnswer>;

export const ModelAttempt = z.object({
  model: z.string(),
  result: z.enum(['answered', 'skipped', 'unavailable', 'rejected', 'lost']),
  detail: z.string().optional(),
});
export type ModelAttempt = z.infer<typeof ModelAttempt>;

export const ModelOutcome = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('answered'), answer: ModelAnswer }),
  /** Trying again would not help. */
  z.object({ kind: z.literal('failed'), error: RunError }),
  /** No model answered. The last of the attempts is the last one tried. */
  z.object({ kind: z.literal('unanswered') }),
  /** Withdrawn, out of time, or its router died: no model is to blame. */
  z.object({ kind: z.literal('interrupted') }),
]);
export type ModelOutcome = z.infer<typeof ModelOutcome>;

export const ModelFinished = CommandRef.extend({
  type: z.literal('model.finished'),
  outcome: ModelOutcome,
  attempts: z.array(ModelAttempt),
  charge: Charge.nullable(),
  activeMs: Millis,
});
export type ModelFinished = z.infer<typeof ModelFinished>;
