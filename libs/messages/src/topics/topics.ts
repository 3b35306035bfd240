import { z } from 'zod';
import { AuditRecord } from '../api/audit.ts';
import { BudgetEvent } from '../api/budgets.ts';
import { RunSummary } from '../api/run-lists.ts';
import type { Run, Task } from '../api/runs.ts';
import { Notice } from '../api/webhooks.ts';
import type { Format } from '../formats.ts';
import { Id } from '../names.ts';
import { ApprovalClosed, ApprovalCommand } from './approvals.ts';
import { BatchDue } from './batches.ts';
import { CodeRun, CodeStopped } from './code.ts';
import { ContractCheck, ContractChecked } from './contracts.ts';
import { CommandRef } from './command.ts';
import { Erased, EraseOrder, EraseStep, EraseUser, RetentionSweep } from './erasures.ts';
import { fromFormat1 } from './format-1.ts';
import { KnowledgeMessage } from './knowledge.ts';
import { LimitClose, LimitKeep, LimitRequest } from './limits.ts';
import {
  HoldClose,
  HoldInquiry,
  HoldLeave,
  HoldReady,
  HoldRequest,
  ModelCommand,
  ModelFinished,
  TranscriptMissing,
} from './model-calls.ts';
import { ScheduleDue } from './schedules.ts';
import { SpanReport } from './spans.ts';
import { ThreadGranted, ThreadJoin, ThreadLeave, ThreadRefused, ThreadWanted } from './threads.ts';
import { ChildCommand, ToolCommand, ToolFinished, ToolNoticed } from './tool-calls.ts';

// A service writes these to itself, to keep an index beside a journal.

/** A run whose status has changed. A later change has a higher `revision`. */
export const RunListing = z.object({
  revision: z.int(),
  run: RunSummary,
  preview: z.string().optional(),
  /** What a search can find of its input, calls and output. */
  text: z.string().optional(),
});
export type RunListing = z.infer<typeof RunListing>;

/** The list asks a run for its listing, in case the bus lost one. */
const RunInquiry = CommandRef.extend({ type: z.literal('run.inquire') });

/** A run asks for the gate's word on calls that no model made. `id` is the last of them. */
const CallsToJudge = CommandRef.extend({ type: z.literal('calls.judge') });

const ThresholdPassed = CommandRef.extend({
  type: z.literal('threshold.passed'),
  event: BudgetEvent,
});

const HOLD_MESSAGES = [
  HoldRequest,
  HoldClose,
  HoldLeave,
  LimitRequest,
  LimitKeep,
  LimitClose,
  ThresholdPassed,
] as const;
export type HoldMessage = z.infer<(typeof HOLD_MESSAGES)[number]>;

/** The private topics. Each is the inbox of one service. */
export const INBOXES = {
  runs: z.discriminatedUnion('type', [
    ModelFinished,
    ApprovalClosed,
    ToolNoticed,
    ToolFinished,
    ContractChecked,
    CodeStopped,
    HoldReady,
    HoldInquiry,
    TranscriptMissing,
    ThreadGranted,
    ThreadRefused,
    ThreadWanted,
    RunInquiry,
    CallsToJudge,
    ChildCommand,
  ]),
  threads: z.discriminatedUnion('type', [ThreadJoin, ThreadLeave, EraseOrder]),
  erasures: z.discriminatedUnion('type', [EraseOrder, Erased, RetentionSweep]),
  schedules: ScheduleDue,
  batches: BatchDue,
  ledger: z.discriminatedUnion('type', [...HOLD_MESSAGES, EraseUser, EraseStep]),
  models: z.discriminatedUnion('type', [ModelCommand, EraseOrder]),
  contracts: ContractCheck,
  code: CodeRun,
  knowledge: KnowledgeMessage,
  approvals: z.discriminatedUnion('type', [ApprovalCommand, EraseOrder]),
  tools: z.discriminatedUnion('type', [ToolCommand, EraseOrder]),
  traces: z.union([SpanReport, EraseOrder]),
  listings: RunListing,
  notices: z.discriminatedUnion('type', [Notice, EraseOrder]),
  audit: z.discriminatedUnion('type', [AuditRecord, EraseOrder]),
};

export type Inbox = keyof typeof INBOXES;

export type Bodies = { [Name in Inbox]: z.infer<(typeof INBOXES)[Name]> } & {
  tasks: Task;
  results: Run & { tenant: string };
  events: BudgetEvent & { tenant: string };
};

export const ENVELOPE: Format = { name: 'The message', format: 2, migrations: { 1: fromFormat1 } };

/** The value of a message on a private topic. Its `traceparent` is a header. */
export const Envelope = z.object({
  v: z.int(),
  id: z.string(),
  tenant: Id,
  yieldsTo: z.string().optional(),
  /** The characters of other blobs that its handler reads. */
  loads: z.int().optional(),
  body: z.unknown().optional(),
  /** In place of a body that is too large for the bus. */
  blob: z.object({ owner: z.string(), hash: z.string(), size: z.int().optional() }).optional(),
});
export type Envelope = z.infer<typeof Envelope>;
