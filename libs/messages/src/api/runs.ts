import { z } from 'zod';
import { Id } from '../names.ts';
import { closedObject, JsonObject, JsonValue } from '../parsing.ts';
import { Cap } from './cap.ts';
import { Held } from './held.ts';
import { pageFields, pageSchema } from './paging.ts';
import { Source } from './knowledge.ts';
import { Variables } from './reasoning.ts';
import { State, WhenBusy } from './threads.ts';

export const User = z.string().min(1).max(256);

export const Labels = z
  .record(z.string().min(1).max(128), z.string().max(1024))
  .refine(
    (labels) => Object.keys(labels).length <= 32,
    'Give at most 32 labels. Put other data in context.',
  );

const runFields = {
  agent: Id,
  input: JsonValue,
  id: Id.optional(),
  agentVersion: z.int().positive().optional().describe('A caller may name only a live one.'),
  user: User.optional(),
  labels: Labels.optional(),
  context: JsonObject.optional(),
  variables: Variables.optional().describe("For the agent's instructions."),
  threadId: Id.optional(),
  whenBusy: WhenBusy.optional().describe("In place of the agent's thread.whenBusy."),
  maxTurns: z
    .int()
    .positive()
    .max(10_000)
    .optional()
    .describe("A caller can only lower the agent's."),
  budget: Cap.optional().describe("It can only lower the agent's."),
  state: State.optional().describe('For a run without a thread: the state that it starts with.'),
};

const hasOneState = ({ threadId, state }: { threadId?: string; state?: object }): boolean =>
  !threadId || !state;
const ONE_STATE = { path: ['state'], message: 'A thread keeps its own state. Remove this.' };

export const RunRequest = closedObject({ ...runFields, held: Held.optional() }).refine(
  hasOneState,
  ONE_STATE,
);
export type RunRequest = z.infer<typeof RunRequest>;

/** What `belay.tasks` takes. */
export const Task = closedObject({ ...runFields, tenant: Id.optional() }).refine(
  hasOneState,
  ONE_STATE,
);
export type Task = z.infer<typeof Task>;

export const WaitQuery = closedObject({ wait: z.coerce.number().min(0).max(300).default(0) });
export type WaitQuery = z.infer<typeof WaitQuery>;

export const RunError = z.object({
  code: z.enum([
    'agent_not_found',
    'tools_unavailable',
    'budget_exceeded',
    'context_failed',
    'contract_violated',
    'critique_failed',
    'input_rejected',
    'max_turns',
    'model_not_allowed',
    'model_refused',
    'model_request_rejected',
    'models_unavailable',
    'plan_failed',
    'price_unknown',
    'rejection_ignored',
    'step_failed',
    'strategy_failed',
    'thread_busy',
    'thread_conflict',
    'timeout',
  ]),
  message: z.string(),
});
export type RunError = z.infer<typeof RunError>;

export const Usage = z.object({
  inputTokens: z.int(),
  outputTokens: z.int(),
  costUsd: z.string(),
  estimatedUsd: z.string().optional().describe('The part of costUsd that no provider reported.'),
  repairUsd: z
    .string()
    .optional()
    .describe('The part of costUsd that went on repairs of the output.'),
  failedUsd: z
    .string()
    .optional()
    .describe('The part of costUsd that went on attempts with no answer.'),
  cachedInputTokens: z.int().optional().describe('The part of inputTokens that a cache gave.'),
  cacheWriteTokens: z.int().optional().describe('The part of inputTokens that went into a cache.'),
  reasoningTokens: z.int().optional().describe('A part of outputTokens.'),
  unpricedTokens: z.int().optional().describe('Tokens of models with no price: not in costUsd.'),
});
export type Usage = z.infer<typeof Usage>;

export const Wait = z.object({
  kind: z.enum([
    'model',
    'outage',
    'approval',
    'tool',
    'outcome_unknown',
    'contract',
    'pause',
    'thread',
    'code',
    'child',
    'question',
    'confirmation',
    'event',
    'sleep',
    'client',
    'later',
    'old_code',
  ]),
  runId: z.string().optional().describe('The child, or the run below this one that waits.'),
  tool: z.string().optional(),
  approvalId: z.string().optional(),
  questionId: z.string().optional().describe('Of a question or a confirmation.'),
  question: z.string().optional(),
  arguments: JsonObject.optional().describe('Those to confirm.'),
  schema: JsonObject.optional().describe('Of the answer.'),
  name: z.string().optional().describe('Of the event.'),
  reason: z
    .string()
    .optional()
    .describe("Where a workflow's code differs from what its run has done."),
  until: z.string().optional(),
});
export type Wait = z.infer<typeof Wait>;

export const Ancestor = z.object({ runId: z.string(), agent: z.string() });
export type Ancestor = z.infer<typeof Ancestor>;

export const Run = z.object({
  id: z.string(),
  agent: z.string(),
  agentVersion: z.int().nullable().describe('Null for a draft, and if it never started.'),
  status: z.enum(['running', 'waiting', 'completed', 'failed', 'cancelled']),
  waitingFor: z.array(Wait),
  output: z.unknown(),
  truncated: z.literal(true).optional().describe('The output was cut at maxOutputTokens.'),
  partialText: z.string().optional().describe('What the model had said when the run was stopped.'),
  unknownCalls: z
    .array(z.object({ callId: z.string(), tool: z.string() }))
    .optional()
    .describe('Calls that a worker had when the run was stopped. They may have taken effect.'),
  sources: z.array(Source).optional().describe('The passages that its searches found.'),
  error: RunError.nullable(),
  usage: Usage,
  traceId: z.string(),
  resumedFrom: z.string().optional(),
  forkedFrom: z.string().optional(),
  isTrial: z.literal(true).optional().describe('Its tools are stubbed, unless it asked otherwise.'),
  draft: z
    .string()
    .optional()
    .describe('While it is open: the `held.draft` that it was started with.'),
  parentRunId: z.string().optional(),
  threadId: z.string().optional(),
  state: JsonObject.optional().describe('As it is now, if the agent has any.'),
  user: z.string().nullable(),
  labels: z.record(z.string(), z.string()),
  createdAt: z.string(),
  endedAt: z.string().nullable(),
});
export type Run = z.infer<typeof Run>;

export const EventSeq = z.coerce.number('Give the seq of an event.').int().nonnegative().default(0);

export const EventsQuery = closedObject({ ...pageFields, after: EventSeq });
export type EventsQuery = z.infer<typeof EventsQuery>;

export const RunEvent = z.object({
  seq: z.int(),
  type: z.string(),
  at: z.string(),
  data: JsonObject,
});
export type RunEvent = z.infer<typeof RunEvent>;

export const ResultQuery = closedObject({ ...EventsQuery.shape, ...WaitQuery.shape });
export type ResultQuery = z.infer<typeof ResultQuery>;

export const RunWithEvents = z.object({ run: Run, events: pageSchema(RunEvent) });
export type RunWithEvents = z.infer<typeof RunWithEvents>;

/** A piece of a model's text. It comes on the live stream alone, and is never stored. */
export interface ModelDelta {
  type: 'model.delta';
  data: { modelCallId: string; offset: number; text: string; provisional: boolean };
}
