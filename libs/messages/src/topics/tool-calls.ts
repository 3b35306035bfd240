import { z } from 'zod';
import { JsonObject } from '../parsing.ts';
import { ApprovalClosed } from './approvals.ts';
import { CommandRef, Millis } from './command.ts';

export const ToolJob = z.object({
  agent: z.string(),
  agentVersion: z.int(),
  tool: z.string(),
  arguments: JsonObject,
  context: JsonObject,
  idempotent: z.boolean(),
  leaseSeconds: z.number(),
  activeMsLeft: Millis,
});
export type ToolJob = z.infer<typeof ToolJob>;

export const ToolCommand = z.discriminatedUnion('type', [
  CommandRef.extend({ type: z.literal('tool.run'), job: ToolJob }),
  CommandRef.extend({ type: z.literal('tool.withdraw') }),
  ApprovalClosed,
]);
export type ToolCommand = z.infer<typeof ToolCommand>;

export const ToolOutcome = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('succeeded'), result: z.unknown() }),
  z.object({ kind: z.literal('failed'), message: z.string() }),
  /** Never handed to a worker. */
  z.object({ kind: z.literal('withdrawn') }),
  /** Handed out, and its run stopped before anyone knew what became of it. */
  z.object({ kind: z.literal('unknown') }),
]);
export type ToolOutcome = z.infer<typeof ToolOutcome>;

export const ToolNotice = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('outcome_unknown'), approvalId: z.string() }),
  z.object({ kind: z.literal('retrying') }),
  z.object({ kind: z.literal('out_of_time') }),
]);
export type ToolNotice = z.infer<typeof ToolNotice>;

export const ToolNoticed = CommandRef.extend({
  type: z.literal('tool.notice'),
  /** Counts up for each call, so that a late notice does not undo a newer one. */
  number: z.int(),
  notice: ToolNotice,
});
export type ToolNoticed = z.infer<typeof ToolNoticed>;

export const ToolFinished = CommandRef.extend({
  type: z.literal('tool.finished'),
  outcome: ToolOutcome,
  activeMs: Millis,
});
export type ToolFinished = z.infer<typeof ToolFinished>;
