import { z } from 'zod';
import { Id, Seconds, ToolName } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { BodyAhead, BodyReplay } from './bodies.ts';
import { Draft } from './held.ts';
import { State } from './threads.ts';

export const MAX_WORKER_BATCH = 1000;
export const MAX_SETTLE_BYTES = 32 * 2 ** 20;

export const Claim = closedObject({
  tools: z.array(ToolName).min(1, 'Name the tools that this worker serves.').max(512),
  agents: z
    .array(Id)
    .min(1, 'Name the agents that this worker serves, or leave this out.')
    .max(10_000)
    .optional()
    .describe("Only these agents' calls. Without it, all that the key may have."),
  draft: Draft.optional().describe(
    'Only the calls of runs that were started with this `held.draft`.',
  ),
  othersAfterSeconds: z
    .number()
    .nonnegative()
    .optional()
    .describe('With `draft`: also other calls, once they have waited this long for a worker.'),
  schemaDigests: z
    .record(ToolName, z.string().max(128))
    .optional()
    .describe('By tool. With these it also gets the calls that other workers have declined.'),
  max: z.int().min(0).max(MAX_WORKER_BATCH).default(1),
  waitSeconds: z.number().min(0).max(300).default(0),
  claimId: z.string().min(1).max(128).optional(),
});
export type Claim = z.infer<typeof Claim>;

export const ClaimedCall = z.object({
  id: z.string(),
  lease: z.string(),
  leaseSeconds: z.number(),
  runId: z.string(),
  agent: z.string(),
  agentVersion: z.int(),
  user: z.string().optional(),
  labels: z.record(z.string(), z.string()),
  tool: z.string(),
  arguments: JsonObject,
  schemaDigest: z.string().optional().describe('Of the schema that the arguments have met.'),
  isApproved: z.literal(true).optional().describe('A person has approved these arguments.'),
  context: JsonObject,
  state: JsonObject.optional().describe('Present if the agent has any.'),
  attempt: z.int(),
  idempotencyKey: z.string(),
  traceparent: z.string(),
  token: z.string().describe('With this alone, anybody can give its result later.'),
  replay: BodyReplay.extend({ now: z.number().describe("Belay's time at the claim.") })
    .optional()
    .describe('For the body of an async workflow, and its own steps.'),
});
export type ClaimedCall = z.infer<typeof ClaimedCall>;

const leaseFields = { id: Id, lease: z.string().min(1).max(128) };

export const MAX_PROGRESS_CHARACTERS = 2000;

const progress = z
  .unknown()
  .refine(
    (value) => JSON.stringify(value).length <= MAX_PROGRESS_CHARACTERS,
    `As JSON, progress may have ${MAX_PROGRESS_CHARACTERS} characters.`,
  )
  .optional()
  .describe("How far the call is. The run's user reads it.");

export const Heartbeat = closedObject({
  items: z.array(closedObject({ ...leaseFields, progress })).max(MAX_WORKER_BATCH),
});
export type Heartbeat = z.infer<typeof Heartbeat>;

export const Later = closedObject({ timeoutSeconds: Seconds });

export const Settlement = closedObject({
  ...leaseFields,
  result: z.unknown().optional(),
  later: Later.optional().describe("Its result will come with the call's token."),
  state: State.optional().describe('With a result: the whole new state, if the call changed it.'),
  ahead: BodyAhead.optional().describe("With the result of a step of an async workflow's own."),
  error: closedObject({
    message: z.string(),
    outcomeUnknown: z.boolean().optional(),
    declined: z.boolean().optional().describe('It did not run, and another worker may have it.'),
  })
    .refine(({ outcomeUnknown, declined }) => !(outcomeUnknown && declined), {
      path: ['declined'],
      message: 'A call that may have run cannot be declined. Remove this.',
    })
    .optional(),
})
  .refine(
    ({ result, error, later }) =>
      [result, error, later].filter((one) => one !== undefined).length === 1,
    'Give either result or error, or later. A tool that returns nothing has the result null.',
  )
  .refine(({ state, error, later }) => !state || !(error ?? later), {
    path: ['state'],
    message: 'A call that failed, or finishes later, changes no state. Remove it.',
  });
export type Settlement = z.infer<typeof Settlement>;

export const Settle = closedObject({ items: z.array(Settlement).max(MAX_WORKER_BATCH) });
export type Settle = z.infer<typeof Settle>;

export const LaterResult = closedObject({
  result: z.unknown().optional(),
  error: closedObject({ message: z.string() }).optional().describe('It surely changed nothing.'),
}).refine(
  ({ result, error }) => (result === undefined) !== (error === undefined),
  'Give either result or error. A tool that returns nothing has the result null.',
);
export type LaterResult = z.infer<typeof LaterResult>;

export const Leases = z.object({ items: z.array(z.object({ id: z.string(), held: z.boolean() })) });
export type Leases = z.infer<typeof Leases>;

export const ServedTool = z.object({
  tool: z.string(),
  queued: z.int().describe('The calls that wait for a worker.'),
  workers: z
    .array(z.object({ name: z.string().describe('Of its key.'), seenAt: z.string() }))
    .describe('Those that have asked for its calls in the last day.'),
});
export type ServedTool = z.infer<typeof ServedTool>;
