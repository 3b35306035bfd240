import { z } from 'zod';
import { Id, ToolName } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { Actor } from './access.ts';
import { Order, pageFields } from './paging.ts';
import { Moment } from './periods.ts';

export const AuditType = z.enum([
  'policy.decided',
  'approval.requested',
  'approval.voted',
  'approval.escalated',
  'approval.closed',
  'confirmation.answered',
  'tool.finished',
  'run.cancelled',
  'run.resumed',
  'run.forked',
  'agent.saved',
  'agent.rolled_out',
  'budget.saved',
  'budget.deleted',
  'policy.saved',
  'pause.set',
  'pause.lifted',
  'key.created',
  'key.revoked',
  'tenant.created',
  'webhook.retried',
  'audit.erased',
  'retention.saved',
  'schedule.saved',
  'schedule.paused',
  'schedule.resumed',
  'schedule.triggered',
  'schedule.deleted',
  'store.restored',
]);

export const AuditRecord = z.object({
  id: Id,
  type: AuditType,
  at: z.iso.datetime(),
  actor: Actor.optional().describe('Absent when Belay itself acted.'),
  runId: Id.optional(),
  data: JsonObject,
});
export type AuditRecord = z.infer<typeof AuditRecord>;

const timeFields = { from: Moment.optional(), to: Moment.optional() };

export const AuditQuery = closedObject({
  type: AuditType.optional(),
  runId: Id.optional(),
  ...timeFields,
  order: Order,
  ...pageFields,
});
export type AuditQuery = z.infer<typeof AuditQuery>;

export const ExportQuery = closedObject({
  after: z.coerce.number('Give the seq of a checkpoint.').int().nonnegative().default(0),
});
export type ExportQuery = z.infer<typeof ExportQuery>;

export const ActionsQuery = closedObject({
  agent: Id.optional(),
  tool: ToolName.optional(),
  rule: z.string().max(256).optional().describe('A part of the name of a rule that decided.'),
  approver: z.string().max(256).optional().describe("A part of an approver's name."),
  outcome: z.string().max(64).optional(),
  argument: z
    .string()
    .max(256)
    .optional()
    .describe('What min and max are of, such as order.total. Default: amount.'),
  min: z.coerce.number('Give a number, such as 500.').optional(),
  max: z.coerce.number('Give a number, such as 500.').optional(),
  ...timeFields,
  order: Order,
  format: z.enum(['json', 'csv']).optional(),
  ...pageFields,
});
export type ActionsQuery = z.infer<typeof ActionsQuery>;

/** One tool call, from the model's proposal to its end. */
export const Action = z.object({
  at: z.string(),
  runId: z.string(),
  callId: z.string(),
  agent: z.string(),
  agentVersion: z.int().nullable(),
  user: z.string().nullable(),
  tool: z.string(),
  proposedArguments: z.unknown(),
  arguments: JsonObject.nullable().describe('Null if no worker ever had the call.'),
  rules: z.array(z.string()),
  approvers: z.array(z.string()).describe('Who approved, changed, rejected or resolved it.'),
  outcome: z.string().describe('succeeded, stubbed, or the code that the model was told.'),
  detail: z.string().nullable(),
});
export type Action = z.infer<typeof Action>;

export const Erasure = closedObject({ runId: Id });
export type Erasure = z.infer<typeof Erasure>;
