import { z } from 'zod';
import { Id } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { Cap } from './cap.ts';
import { pageFields } from './paging.ts';

const MAX_STATE_CHARACTERS = 1_000_000;

export const State = JsonObject.refine(
  (state) => JSON.stringify(state).length <= MAX_STATE_CHARACTERS,
  `As JSON, state may have ${MAX_STATE_CHARACTERS} characters. Keep the rest in your own store.`,
);

export const StateDefinition = closedObject({
  name: Id.optional().describe(
    "Agents that give one name share their state on a thread, and the counts of their limits. By default the agent's.",
  ),
  initial: State.default({}).describe('What it starts as.'),
  hidden: z.array(z.string()).optional().describe("The fields that a model's code cannot reach."),
});

export const WhenBusy = z.enum(['queue', 'refuse', 'interrupt']);
export type WhenBusy = z.infer<typeof WhenBusy>;

export const ThreadSettings = closedObject({
  whenBusy: WhenBusy.default('queue').describe(
    'With `queue`, up to 1,000 runs wait in order. With `refuse` a new run fails with `thread_busy`. With `interrupt` it cancels the run that has the thread.',
  ),
  history: z.boolean().default(true).describe('Whether its runs read and add to the history.'),
  shared: z
    .boolean()
    .optional()
    .describe(
      "Several users may take part, and each reads what the others wrote. The thread's first run decides.",
    ),
  budget: Cap.optional().describe('A cap for all runs of one thread together.'),
});

export const Thread = z.object({
  id: z.string(),
  agents: z.array(z.string()),
  activeRunId: z.string().nullable(),
  queuedRunIds: z.array(z.string()),
  usage: z
    .object({ inputTokens: z.int(), outputTokens: z.int(), costUsd: z.string() })
    .describe('Of the runs that have ended.'),
  states: z.record(z.string(), JsonObject).describe('By name, as the last run left each.'),
});
export type Thread = z.infer<typeof Thread>;

export const ThreadsQuery = closedObject({
  user: z.string().min(1).max(256).optional(),
  ...pageFields,
});
export type ThreadsQuery = z.infer<typeof ThreadsQuery>;

export const ListedThread = z.object({
  id: z.string(),
  agents: z.array(z.string()),
  title: z.string().describe('The start of its first message.'),
  updatedAt: z.string(),
});
export type ListedThread = z.infer<typeof ListedThread>;
