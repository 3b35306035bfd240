import { z } from 'zod';
import { Id } from '../names.ts';
import { closedObject, JsonObject, JsonValue } from '../parsing.ts';
import { pageFields } from './paging.ts';

const reason = z.string().min(1, 'Say why: the model is told.').max(4096);

export const Decision = z.discriminatedUnion(
  'decision',
  [
    closedObject({ decision: z.literal('approve') }),
    closedObject({ decision: z.literal('reject'), reason }),
    closedObject({ decision: z.literal('modify'), arguments: JsonObject }),
    closedObject({ decision: z.literal('succeeded'), result: JsonValue }),
    closedObject({ decision: z.literal('failed'), reason }),
    closedObject({ decision: z.literal('retry') }),
  ],
  'Use approve, reject or modify for a tool call; succeeded, failed or retry for an unknown outcome.',
);
export type Decision = z.infer<typeof Decision>;

export const ApprovalStatus = z.enum(['pending', 'decided', 'expired', 'withdrawn']);

export const Approval = z.object({
  id: z.string(),
  kind: z.enum(['tool_call', 'outcome_unknown']),
  status: ApprovalStatus,
  runId: z.string(),
  agent: z.string(),
  callId: z.string().describe('Also the idempotency key that the worker gets.'),
  tool: z.string(),
  arguments: JsonObject,
  reason: z.string().describe('Why a person is asked: the rule, or how the result was lost.'),
  decision: Decision.nullable(),
  createdAt: z.string(),
  expiresAt: z.string().nullable(),
  closedAt: z.string().nullable(),
});
export type Approval = z.infer<typeof Approval>;

export const ApprovalsQuery = closedObject({
  status: ApprovalStatus.optional(),
  runId: Id.optional(),
  ...pageFields,
});
export type ApprovalsQuery = z.infer<typeof ApprovalsQuery>;
