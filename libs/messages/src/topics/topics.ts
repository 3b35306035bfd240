import { z } from 'zod';
import type { Run, Task } from '../api/runs.ts';
import { Id } from '../names.ts';
import { ApprovalClosed, ApprovalCommand } from './approvals.ts';
import { ContractCheck, ContractChecked } from './contracts.ts';
import { HoldClose, HoldRequest, ModelCommand, ModelFinished } from './model-calls.ts';
import { SpanReport } from './spans.ts';
import { ToolCommand, ToolFinished, ToolNoticed } from './tool-calls.ts';

/** The private topics. Each is the inbox of one service. */
export const INBOXES = {
  runs: z.discriminatedUnion('type', [
    ModelFinished,
    ApprovalClosed,
    ToolNoticed,
    ToolFinished,
    ContractChecked,
  ]),
  ledger: z.discriminatedUnion('type', [HoldRequest, HoldClose]),
  models: ModelCommand,
  contracts: ContractCheck,
  approvals: ApprovalCommand,
  tools: ToolCommand,
  traces: SpanReport,
};

export type Inbox = keyof typeof INBOXES;

export type Bodies = { [Name in Inbox]: z.infer<(typeof INBOXES)[Name]> } & {
  tasks: Task;
  results: Run & { tenant: string };
};

/** The value of a message on a private topic. Its `traceparent` is a header. */
export const Envelope = z.object({
  v: z.literal(1, 'This build reads version 1 alone.'),
  id: z.string(),
  tenant: Id,
  body: z.unknown().optional(),
  /** In place of a body that is too large for the bus. */
  blob: z.object({ owner: z.string(), hash: z.string() }).optional(),
});
export type Envelope = z.infer<typeof Envelope>;
