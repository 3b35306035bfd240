import { z } from 'zod';
import { Id, ToolName } from '../names.ts';
import { closedObject, JsonObject, JsonValue } from '../parsing.ts';
import { Actor } from './access.ts';
import { Order, pageFields } from './paging.ts';
import { approvalFields } from './policy.ts';
import { Ancestor } from './runs.ts';

const reason = z.string().min(1, 'Say why.').max(4096);
const common = {
  reason: reason.optional(),
  digest: z.string().max(128).optional().describe('Of the arguments that the person saw.'),
};

export const Decision = z.discriminatedUnion(
  'decision',
  [
    closedObject({ decision: z.literal('approve'), ...common }),
    closedObject({ decision: z.literal('reject'), ...common, reason }),
    closedObject({ decision: z.literal('modify'), ...common, arguments: JsonObject }),
    closedObject({ decision: z.literal('succeeded'), ...common, result: JsonValue }),
    closedObject({ decision: z.literal('failed'), ...common, reason }),
    closedObject({ decision: z.literal('retry'), ...common }),
  ],
  'Use approve, reject or modify for a tool call; succeeded, failed or retry for an unknown outcome.',
);
export type Decision = z.infer<typeof Decision>;

/** A rule or a limit that stops a call for a person, with who must agree. */
export const Requirement = z.object({
  id: z.string().describe('Changes whenever the rule does.'),
  source: z.enum(['tenant', 'agent', 'limit']),
  rule: z.string(),
  reason: z.string(),
  isOfUser: z.literal(true).optional().describe("The run's own user must confirm."),
  ...approvalFields,
});
export type Requirement = z.infer<typeof Requirement>;

export const Vote = z.object({
  by: Actor,
  groups: z.array(z.string()).describe('Those of the voter that this approval names.'),
  at: z.string(),
  digest: z.string().describe('Of the arguments that it is for.'),
  decision: Decision,
});
export type Vote = z.infer<typeof Vote>;

export const ApprovalStatus = z.enum(['pending', 'decided', 'expired', 'withdrawn']);

export const Approval = z.object({
  id: z.string(),
  kind: z.enum(['tool_call', 'outcome_unknown']),
  status: ApprovalStatus,
  runId: z.string(),
  agent: z.string(),
  user: z.string().optional().describe('Whom the run is for.'),
  via: z.array(Ancestor).optional().describe('For a child: the runs above it, from the first.'),
  callId: z.string().describe('Also the idempotency key that the worker gets.'),
  tool: z.string(),
  arguments: JsonObject.describe('As they would run now.'),
  digest: z.string().describe('Of the arguments.'),
  inputSchema: JsonObject.optional().describe('What changed arguments must meet.'),
  proposedArguments: JsonObject.optional().describe('Present once a person has changed them.'),
  reason: z.string().describe('Why a person is asked: the rule, or how the result was lost.'),
  requirements: z.array(Requirement.extend({ missing: z.int(), escalated: z.boolean() })),
  votes: z.array(Vote),
  decision: Decision.nullable(),
  createdAt: z.string(),
  expiresAt: z.string().nullable(),
  closedAt: z.string().nullable(),
});
export type Approval = z.infer<typeof Approval>;

export const ApprovalsQuery = closedObject({
  status: ApprovalStatus.optional(),
  runId: Id.optional().describe(
    "Those of the run, and of its whole team if it is the team's first.",
  ),
  agent: Id.optional(),
  tool: ToolName.optional(),
  search: z
    .string()
    .max(200)
    .optional()
    .describe('Each word is in its arguments, user, tool, agent, reason or the id of its run.'),
  order: Order,
  ...pageFields,
});
export type ApprovalsQuery = z.infer<typeof ApprovalsQuery>;

export const ApprovalCounts = z.object({ pending: z.int() });
export type ApprovalCounts = z.infer<typeof ApprovalCounts>;
