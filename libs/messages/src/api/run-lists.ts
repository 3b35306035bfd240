import { z } from 'zod';
import { Id } from '../names.ts';
import { closedObject } from '../parsing.ts';
import { pageFields, pageSchema } from './paging.ts';
import { Moment } from './periods.ts';
import { Labels, Run, RunError, User } from './runs.ts';

export const RunSummary = Run.omit({
  waitingFor: true,
  output: true,
  truncated: true,
  partialText: true,
  unknownCalls: true,
  state: true,
  draft: true,
});
export type RunSummary = z.infer<typeof RunSummary>;

export const ListedRun = RunSummary.extend({
  preview: z.string().optional().describe('The first 200 characters of its input.'),
  match: z
    .enum(['exact', 'partial'])
    .optional()
    .describe('In a search: whether each word is whole.'),
});
export type ListedRun = z.infer<typeof ListedRun>;

export const RunCountsQuery = closedObject({ from: Moment.optional(), to: Moment.optional() });
export type RunCountsQuery = z.infer<typeof RunCountsQuery>;

export const RunCounts = z.object({
  byStatus: z.record(Run.shape.status, z.int()),
  byErrorCode: z.record(z.string(), z.int()),
});
export type RunCounts = z.infer<typeof RunCounts>;

const filterFields = {
  agent: Id.optional(),
  agentVersion: z.int().positive().optional(),
  user: User.optional(),
  threadId: Id.optional(),
  parentRunId: Id.optional(),
  from: Moment.optional(),
  to: Moment.optional(),
};
const errorCode = RunError.shape.code.optional();
const labels = Labels.optional();
const limit = z.int().min(1).max(1000).default(1000);

const Label = z.string().regex(/^[^:]+:/, 'Write NAME:VALUE, such as team:billing.');

export const RunsQuery = closedObject({
  ...filterFields,
  agentVersion: z.coerce.number().int().positive().optional(),
  status: Run.shape.status.optional(),
  errorCode,
  search: z
    .string()
    .max(200)
    .optional()
    .describe(
      'Each word is in its input, output, calls, agent, user, thread or labels, or begins or ends its id. Exact matches come first.',
    ),
  label: z.preprocess((given) => [given].flat(), z.array(Label).max(32)).optional(),
  ...pageFields,
});
export type RunsQuery = z.infer<typeof RunsQuery>;

export const ResumeRequest = closedObject({
  ...filterFields,
  errorCode,
  labels,
  after: z
    .string()
    .regex(/^\d{1,15}$/, 'Give the "next" of the last answer.')
    .optional(),
  limit,
});
export type ResumeRequest = z.infer<typeof ResumeRequest>;
export type RunFilter = Omit<ResumeRequest, 'after' | 'limit'>;

export const Resumed = pageSchema(z.object({ id: z.string(), resumedFrom: z.string() }));
export type Resumed = z.infer<typeof Resumed>;

export const CancelRequest = closedObject({
  ...filterFields,
  labels,
  status: z.enum(['running', 'waiting']).optional(),
  all: z.literal(true).optional(),
  after: pageFields.after,
  limit,
}).refine(
  ({ after, limit, labels = {}, ...filter }) =>
    Object.values({ ...labels, ...filter }).some((given) => given !== undefined),
  { path: ['all'], message: 'Give a filter, or "all": true to cancel every open run.' },
);
export type CancelRequest = z.infer<typeof CancelRequest>;

export const Cancelled = pageSchema(z.object({ id: z.string() }));
export type Cancelled = z.infer<typeof Cancelled>;

export const Resumption = z.object({
  runId: z.string(),
  resumedAs: z.string().nullable().describe('The run that has gone on from it.'),
  obstacle: z.string().nullable().describe('Why it cannot be resumed.'),
});
export type Resumption = z.infer<typeof Resumption>;
