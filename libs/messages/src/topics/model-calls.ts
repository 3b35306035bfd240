import { z } from 'zod';
import { Cap } from '../api/cap.ts';
import { Ancestor, RunError } from '../api/runs.ts';
import { JsonObject } from '../parsing.ts';
import { Nanos, Price } from '../money.ts';
import { View } from './client-settings.ts';
import { CommandRef, Millis } from './command.ts';
import { NativeAnswer, OfferedTool, ProposedCall, TranscriptSegment } from './transcript.ts';

/** What compaction has left out of a run's prompts. A turn is an answer and all up to the next. */
export const Cut = z.object({
  summary: z.string().optional(),
  /** How many of the run's first turns. */
  turns: z.int(),
  /** The reasoning of so many was signed for a prompt that is no more. */
  unsignedTurns: z.int(),
  /** What the strategy last asked for, if that is left out. */
  said: z.string().optional(),
  /** A tool that was offered in what is left out. */
  offers: OfferedTool.optional(),
});
export type Cut = z.infer<typeof Cut>;

/** A question about the conversation, which does not become a part of it. */
export const Aside = z.object({
  instructions: z.string(),
  say: z.string(),
  schema: JsonObject.optional(),
  /** It is shown no more than so many of the oldest chapters and turns. */
  only: z.object({ chapters: z.int(), turns: z.int() }).optional(),
});
export type Aside = z.infer<typeof Aside>;

export const ModelCall = z.object({
  agent: z.string(),
  via: z.array(Ancestor).optional(),
  models: z.array(z.string()).min(1),
  /** Its chain has other models before these, which have just failed. */
  isRest: z.boolean().optional(),
  transcript: TranscriptSegment,
  /** So many entries come before those of `transcript`. The router has them from the run's last call. */
  known: z.int().optional(),
  /** The latest chapter of what its thread said before it, and how many to read. */
  history: z
    .object({ threadId: z.string(), hash: z.string(), chapters: z.int().optional() })
    .optional(),
  cut: Cut.optional(),
  view: View.optional(),
  aside: Aside.optional(),
  /** It wants the vectors of these, and no answer. */
  embed: z.array(z.string()).optional(),
  withoutTools: z.boolean().optional(),
  /** Its agent allows no compaction, so earlier runs' files stay too. */
  isWhole: z.boolean().optional(),
  /** What was computed for this one prompt. It ends the system text. */
  context: z.string().optional(),
  maxOutputTokens: z.int(),
  activeMsLeft: Millis,
  isRepair: z.boolean(),
  /** Whether readers may see the text as it comes. */
  isLive: z.boolean(),
  /** Its reasoning is wanted too, as far as its provider gives that as text. */
  showsReasoning: z.boolean().optional(),
});
export type ModelCall = z.infer<typeof ModelCall>;

export const Amount = z.object({ inputTokens: z.int(), outputTokens: z.int(), nanos: Nanos });
export type Amount = z.infer<typeof Amount>;

export const Charge = Amount.extend({
  cachedInputTokens: z.int().optional(),
  cacheWriteTokens: z.int().optional(),
  reasoningTokens: z.int().optional(),
  model: z.string(),
  estimated: z.boolean(),
  priced: z.boolean(),
  purpose: z.enum(['answer', 'repair', 'failure']),
});
export type Charge = z.infer<typeof Charge>;

/** What a run's calls may cost together, before it asks the ledger again. */
const Lease = z.object({ tokens: z.int(), nanos: Nanos });

/** A run draws on a lease for so long from when it asked. */
export const BUDGET_LEASE_MS = 5000;

export const Grant = z.object({
  /** Counts up for each tenant, so a repeated request's second hold is told from its first. */
  number: z.int(),
  worstCase: Amount,
  /** One for each model of the call; null where it has no price. */
  prices: z.array(Price.nullable()),
  /** Models of the call that have left `belay.yaml`. Nothing is held for them. */
  undeclared: z.array(z.string()),
  /** Absent when the run has drawn it from its lease. */
  grantedAt: Millis.optional(),
  lease: Lease.optional(),
});
export type Grant = z.infer<typeof Grant>;

/** The hold that a call ran under, which its asker must close. */
export const CallHold = z.object({
  grant: z.int(),
  grantedAt: Millis.optional(),
  nanos: Nanos.optional(),
  lease: Lease.extend({ prices: Grant.shape.prices }).optional(),
});
export type CallHold = z.infer<typeof CallHold>;

export const HoldRequest = CommandRef.extend({
  type: z.literal('hold.request'),
  user: z.string().nullable(),
  labels: z.record(z.string(), z.string()),
  call: ModelCall,
  inputTokenBound: z.int(),
  cap: Cap,
  spent: Amount,
  thread: z.object({ cap: Cap, spent: Amount }).optional(),
  /** Caps that a run shares with its children. They call side by side, so the ledger counts. */
  teams: z.array(z.object({ runId: z.string(), cap: Cap })).optional(),
  /** How many more calls may follow this one. */
  callsLeft: z.int().optional(),
});
export type HoldRequest = z.infer<typeof HoldRequest>;

/** Its calls are over for good. It also closes a later grant, which no call can have run under. */
export const HoldClose = CommandRef.extend({
  type: z.literal('hold.close'),
  /** 0 if no call ran. */
  grant: z.int(),
  charges: z.array(Charge),
});
export type HoldClose = z.infer<typeof HoldClose>;

/** The ledger asks a run about a hold that is overdue. */
export const HoldInquiry = CommandRef.extend({ type: z.literal('hold.inquire'), grant: z.int() });

/** A request that had to wait for other holds may come again. */
export const HoldReady = CommandRef.extend({ type: z.literal('hold.ready'), number: z.int() });

/** The answer to `hold.ready` when the run no longer wants the hold. */
export const HoldLeave = CommandRef.extend({ type: z.literal('hold.leave') });

/** Why a call is not made. If a run's own cap is why, `excessTokens` fewer in its prompt's bound would fit. */
const Denial = z.object({ error: RunError, excessTokens: z.int().optional() });

export const ModelCommand = z.discriminatedUnion('type', [
  CommandRef.extend({ type: z.literal('model.call'), call: ModelCall, grant: Grant }),
  CommandRef.extend({ type: z.literal('model.deny'), ...Denial.shape }),
  CommandRef.extend({ type: z.literal('model.withdraw') }),
  CommandRef.extend({ type: z.literal('model.inquire') }),
  /** The router `id` has died with these calls open, and with any that it claimed from `since` on. */
  CommandRef.extend({ type: z.literal('router.lost'), open: z.array(z.string()), since: Millis }),
]);
export type ModelCommand = z.infer<typeof ModelCommand>;

/** The router lacks the entries that a call took as known, and has not made it. */
export const TranscriptMissing = CommandRef.extend({
  type: z.literal('transcript.missing'),
  grant: Grant,
});

export const ModelAnswer = z.object({
  text: z.string(),
  calls: z.array(ProposedCall),
  /** A `paused` answer is sent back as it is, and the model goes on. */
  finish: z.enum(['complete', 'cut', 'refused', 'paused']),
  native: NativeAnswer.optional(),
  reasoning: z.string().optional(),
});
export type ModelAnswer = z.infer<typeof ModelAnswer>;

export const ModelAttempt = z.object({
  model: z.string(),
  result: z.enum([
    'answered',
    'skipped',
    'unavailable',
    'rejected',
    'overflow',
    'lost',
    'unusable',
  ]),
  detail: z.string().optional(),
});
export type ModelAttempt = z.infer<typeof ModelAttempt>;

export const TimedAttempt = ModelAttempt.extend({
  provider: z.string().optional(),
  /** The provider's own name for the model. */
  requested: z.string().optional(),
  start: Millis.optional(),
  end: Millis.optional(),
});
export type TimedAttempt = z.infer<typeof TimedAttempt>;

export const ModelOutcome = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('answered'), answer: ModelAnswer }),
  /** Trying again would not help. */
  z.object({ kind: z.literal('failed'), ...Denial.shape }),
  /** No model answered. Each of them has asked to be left alone up to `pausedUntil`. */
  z.object({ kind: z.literal('unanswered'), pausedUntil: Millis.optional() }),
  /** Its agent or tenant was paused before it could be sent. */
  z.object({ kind: z.literal('paused') }),
  /** Withdrawn, out of time, or its router died: no model is to blame. */
  z.object({ kind: z.literal('interrupted'), said: z.string().optional() }),
]);
export type ModelOutcome = z.infer<typeof ModelOutcome>;

export const ModelFinished = CommandRef.extend({
  type: z.literal('model.finished'),
  outcome: ModelOutcome,
  attempts: z.array(TimedAttempt),
  charge: Charge.nullable(),
  activeMs: Millis,
  hold: CallHold.optional(),
});
export type ModelFinished = z.infer<typeof ModelFinished>;

/** Whose budgets a run spends from: its user's, or else those of the name that started its team. */
export const payerOf = ({ user, starters = [] }: { user?: string; starters?: string[] }): string =>
  user ?? starters[0] ?? 'belay.tasks';
