import { z } from 'zod';
import { Requirement } from '../api/approvals.ts';
import { periodFields } from '../api/periods.ts';
import { Nanos } from '../money.ts';
import { CommandRef } from './command.ts';
import { ToolJob } from './tool-calls.ts';

/** What one call would add to one counter. Amounts are in billionths, as money is. */
export const LimitAsk = z.object({
  counter: z.string(),
  amount: Nanos,
  max: Nanos,
  period: periodFields.period,
  timeZone: z.string(),
  /** What happens past `max`. `once` is for `oncePer`, and `count` for a limit that a person has waived. */
  action: z.enum(['deny', 'require_approval', 'once', 'count']),
  rule: z.string(),
  requirement: Requirement.optional(),
});
export type LimitAsk = z.infer<typeof LimitAsk>;

/** The ledger passes the job on, or tells the call's row why not. */
export const LimitRequest = CommandRef.extend({
  type: z.literal('limit.request'),
  job: ToolJob,
  asks: z.array(LimitAsk),
  /** If so, nothing is held: the request only spares a person a call that would be denied. */
  needsApproval: z.boolean(),
  /** When a run that this one resumes had the call counted. The hold then only allows its release. */
  countedAt: z.number().optional(),
});
export type LimitRequest = z.infer<typeof LimitRequest>;

/** The call may have taken effect, so its amounts count until it is closed. */
export const LimitKeep = CommandRef.extend({ type: z.literal('limit.keep'), grant: z.int() });

/** The call is over for good. `grant` is the one that it ran under, if it ran. */
export const LimitClose = CommandRef.extend({
  type: z.literal('limit.close'),
  grant: z.int().nullable(),
  isKept: z.boolean(),
});
