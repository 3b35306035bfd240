import { z } from 'zod';
import { Requirement } from '../api/approvals.ts';
import { BodyAhead, BodyReplay } from '../api/bodies.ts';
import { Attachment } from '../api/files.ts';
import { Ancestor, Wait } from '../api/runs.ts';
import { JsonObject } from '../parsing.ts';
import { ApprovalClosed } from './approvals.ts';
import { CommandRef, Millis } from './command.ts';
import { HoldRequest } from './model-calls.ts';
import { ChildTerms, ChildWork } from './teams.ts';

const Pin = z.object({ server: z.string(), ownName: z.string(), digest: z.string() });

export const ToolJob = z.object({
  /** The idempotency key. A call may need several commands, and outlive its run. */
  callId: z.string(),
  agent: z.string(),
  agentVersion: z.int(),
  /** Names the program that started its run, if that serves its own runs first. */
  draft: z.string().optional(),
  /** For a while, only that program's worker may have it. */
  isReserved: z.boolean().optional(),
  tool: z.string(),
  arguments: JsonObject,
  context: JsonObject,
  state: JsonObject.optional(),
  user: z.string().optional(),
  labels: z.record(z.string(), z.string()),
  /** The requirements that these arguments have been approved under. */
  approved: z.array(Requirement),
  /** Whom those requirements may exclude. */
  starters: z.array(z.string()).optional(),
  idempotent: z.boolean(),
  readOnly: z.boolean().optional(),
  /** Of the schema that the arguments have met. */
  schemaDigest: z.string().optional(),
  leaseSeconds: z.number(),
  activeMsLeft: Millis,
  /** An earlier run handed it out, and never learnt what became of it. */
  isInDoubt: z.boolean(),
  /** The restores of the store that came before its run, or that an operator has been asked about. */
  restores: z.int().optional(),
  /** The runs above its own. */
  via: z.array(Ancestor).optional(),
  /** With these, a run takes the call, and no worker. */
  child: ChildTerms.optional(),
  /** With this, the knowledge service takes the call. `teams` are the caps that its embedding is held against. */
  knowledge: z
    .object({
      user: z.string().optional(),
      collections: z.array(z.string()).optional(),
      limit: z.int(),
      /** The values in its arguments that `pii` keeps from providers, and so from the embedder. */
      hidden: z.array(z.string()).optional(),
      teams: HoldRequest.shape.teams,
    })
    .optional(),
  /** Of a workflow's body, or of a step of its own. `previous` is the run's blob with the rounds before. */
  replay: BodyReplay.extend({
    previous: z.string().nullable(),
    isBody: z.boolean().optional(),
  }).optional(),
  /** tool-runner serves it from a skill's folder. */
  isOfSkill: z.boolean().optional(),
  /** With this, tool-runner calls that server, if it still offers that definition. */
  mcp: Pin.optional(),
  /** Likewise, for an entry of `httpTools`. */
  http: Pin.optional(),
  /** An outside agent makes the call, so the row only closes its limits' hold. From an MCP server, it gets the result unchanged. */
  isForClient: z.boolean().optional(),
});
export type ToolJob = z.infer<typeof ToolJob>;

/** Names the blob of a run that holds a large result, as JSON of `size` characters. */
export const StoredResult = z.object({ hash: z.string(), size: z.int() });
export type StoredResult = z.infer<typeof StoredResult>;

export const ToolOutcome = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('succeeded'),
    result: z.unknown(),
    /** In place of `result`. */
    stored: StoredResult.optional(),
    state: JsonObject.optional(),
    ahead: BodyAhead.optional(),
    /** The run adds these, for the files in the result. */
    files: z.array(Attachment).optional(),
  }),
  z.object({
    kind: z.literal('failed'),
    message: z.string(),
    cause: z.string().optional(),
    /** The tool reported a failure, and did not say that it changed nothing. */
    mayHaveActed: z.boolean().optional(),
  }),
  /** Never handed to a worker. */
  z.object({ kind: z.literal('withdrawn') }),
  /** Handed out, and its run stopped before anyone knew what became of it. */
  z.object({ kind: z.literal('unknown') }),
  z.object({
    kind: z.literal('refused'),
    code: z.enum(['limit_exceeded', 'already_done', 'denied']),
    rule: z.string(),
    message: z.string(),
  }),
  /** Never handed out, and may be asked for again once a person agrees. `by` are the limits or the tenant rule that say so. */
  z.object({ kind: z.literal('needs_approval'), by: z.array(Requirement) }),
]);
export type ToolOutcome = z.infer<typeof ToolOutcome>;

/** From a call's row to its child, which is the `runId`. A cancel may be all that the child ever gets. */
export const ChildCommand = CommandRef.extend({
  type: z.enum(['child.start', 'child.cancel']),
  job: ToolJob.required({ child: true }),
});
export type ChildCommand = z.infer<typeof ChildCommand>;

/** From a child to its call's row. A later one has a higher `number`. */
export const ChildReport = CommandRef.extend({
  type: z.literal('child.report'),
  number: z.int(),
  work: ChildWork,
  /** What it waits for that only the outside or time can bring. */
  waits: z.array(Wait),
  outcome: ToolOutcome.optional(),
});
export type ChildReport = z.infer<typeof ChildReport>;

export const ToolCommand = z.discriminatedUnion('type', [
  CommandRef.extend({ type: z.literal('tool.run'), job: ToolJob, grant: z.int().optional() }),
  CommandRef.extend({ type: z.literal('tool.deny'), outcome: ToolOutcome }),
  CommandRef.extend({ type: z.literal('tool.inquire') }),
  CommandRef.extend({ type: z.literal('tool.withdraw') }),
  CommandRef.extend({
    type: z.literal('tool.report'),
    outcome: ToolOutcome,
    spent: ChildWork.shape.spent,
  }),
  ApprovalClosed,
  ChildReport,
]);
export type ToolCommand = z.infer<typeof ToolCommand>;

export const ToolNotice = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('outcome_unknown'), approvalId: z.string() }),
  z.object({ kind: z.literal('progress'), progress: z.unknown() }),
  z.object({ kind: z.literal('later'), until: z.string() }),
  z.object({ kind: z.literal('old_code'), reason: z.string() }),
  z.object({ kind: z.literal('retrying') }),
  z.object({ kind: z.literal('out_of_time') }),
  z.object({ kind: z.literal('paused') }),
  z.object({ kind: z.literal('unpaused') }),
  z.object({ kind: z.literal('child'), runId: z.string(), waits: z.array(Wait) }),
]);
export type ToolNotice = z.infer<typeof ToolNotice>;

export const ToolNoticed = CommandRef.extend({
  type: z.literal('tool.notice'),
  /** Counts up for each call, so that a late notice does not undo a newer one. */
  number: z.int(),
  notice: ToolNotice,
});
export type ToolNoticed = z.infer<typeof ToolNoticed>;

export const ToolFinished = CommandRef.extend({
  type: z.literal('tool.finished'),
  outcome: ToolOutcome,
  activeMs: Millis,
  /** How often it was handed out. */
  attempts: z.int().optional(),
  /** Who said what became of a lost result. */
  resolvedBy: z.array(z.string()).optional(),
  child: ChildWork.optional(),
  /** On embeddings. */
  spent: ChildWork.shape.spent.optional(),
});
export type ToolFinished = z.infer<typeof ToolFinished>;
