import { z } from 'zod';
import { Id } from '../names.ts';
import { closedObject, JsonValue } from '../parsing.ts';
import { Actor } from './access.ts';
import { Cap } from './cap.ts';
import { pageFields } from './paging.ts';
import { Run, RunError, RunRequest, Usage, Wait } from './runs.ts';

export const MAX_BATCH_INPUTS = 1_000_000;
const MAX_IN_A_REQUEST = 10_000;
const MAX_BATCH_CONCURRENCY = 1000;

const Inputs = z
  .array(JsonValue)
  .min(1, 'Give at least one input.')
  .max(
    MAX_IN_A_REQUEST,
    `Give at most ${MAX_IN_A_REQUEST} in a request. Name their number in "total", and send the rest to POST /v1/batches/ID/inputs.`,
  );

const { agentVersion, user, labels, context, variables, maxTurns, held } = RunRequest.shape;

export const BatchRequest = closedObject({
  agent: Id,
  inputs: Inputs,
  id: Id.optional(),
  total: z
    .int()
    .positive()
    .max(MAX_BATCH_INPUTS, `A batch takes ${MAX_BATCH_INPUTS} inputs. Split it.`)
    .optional()
    .describe('The number of all its inputs, if more pages follow. No run starts before the last.'),
  budget: Cap.optional().describe('For all its runs together, with their children and retries.'),
  concurrency: z
    .int()
    .positive()
    .max(MAX_BATCH_CONCURRENCY)
    .optional()
    .describe('How many runs work at once. Default: 10.'),
  agentVersion,
  user,
  labels,
  context,
  variables,
  maxTurns,
  held,
});
export type BatchRequest = z.infer<typeof BatchRequest>;

export const BatchInputs = closedObject({
  offset: z.int().nonnegative().describe('The index of the first of them, from 0.'),
  inputs: Inputs,
});
export type BatchInputs = z.infer<typeof BatchInputs>;

export const BatchRetry = closedObject({
  budget: Cap.optional().describe("Raises the batch's cap. What it has spent still counts."),
});
export type BatchRetry = z.infer<typeof BatchRetry>;

export const Batch = z.object({
  id: z.string(),
  agent: z.string(),
  status: z.enum(['receiving', 'running', 'waiting', 'ended', 'cancelled']),
  total: z.int(),
  received: z.int(),
  counts: z.object({
    open: z.int(),
    completed: z.int(),
    failed: z.int(),
    cancelled: z.int().optional().describe('Left out if there are none.'),
    waiting: z.int().optional().describe('A part of open. Left out if there are none.'),
  }),
  usage: Usage,
  budget: Cap.optional(),
  concurrency: z.int(),
  user: z.string().nullable(),
  labels: z.record(z.string(), z.string()),
  createdBy: Actor,
  createdAt: z.string(),
  endedAt: z.string().nullable(),
});
export type Batch = z.infer<typeof Batch>;

export const BatchResult = z.object({
  index: z.int().describe("Its input's place in the batch, from 0."),
  status: z.enum(['queued', ...Run.shape.status.options, 'erased']),
  runId: z.string().nullable().describe('Of the latest try.'),
  output: z.unknown(),
  truncated: Run.shape.truncated,
  error: RunError.nullable(),
  notRetried: z.string().optional().describe('Why a retry has left it failed.'),
  unknownCalls: Run.shape.unknownCalls,
  waitingFor: z.array(Wait),
  usage: Usage.describe('Of all its tries.'),
});
export type BatchResult = z.infer<typeof BatchResult>;

export const BatchesQuery = closedObject({ agent: Id.optional(), ...pageFields });
export type BatchesQuery = z.infer<typeof BatchesQuery>;

export const BatchResultsQuery = closedObject({
  ...pageFields,
  after: z
    .string()
    .regex(/^\d{1,9}$/, 'Give the "next" of the last answer, or the index of a result.')
    .optional(),
});
export type BatchResultsQuery = z.infer<typeof BatchResultsQuery>;
