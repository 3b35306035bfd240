import { z } from 'zod';
import { ToolName } from '../names.ts';
import { closedObject } from '../parsing.ts';

// The body of an async workflow runs in a worker. Like a model's code, it replays against the rounds that it has been told.

export const WorkflowBody = closedObject({
  tool: ToolName.describe('A worker takes the body on, as a call of this.'),
  stepTool: ToolName.describe('And runs the steps of its own as calls of this.'),
});

/** The body proposes no more while so many of its steps are open. */
export const MAX_OPEN_STEPS = 1000;

export const StepOutcome = z.object({
  step: z.int(),
  result: z.unknown().optional(),
  error: z
    .object({ code: z.string(), message: z.string(), cause: z.string().optional() })
    .optional(),
});
export type StepOutcome = z.infer<typeof StepOutcome>;

export const BodyRound = z.object({
  at: z.number().describe("The body's time in this round."),
  after: z.number().optional().describe('That of the round before.'),
  input: z.unknown().optional().describe('In the first round.'),
  marks: z
    .array(z.string())
    .describe('Of the steps that the body proposed after the round before.'),
  withdrawn: z.array(z.int()).optional().describe('The waits that it left then.'),
  outcomes: z.array(StepOutcome),
});
export type BodyRound = z.infer<typeof BodyRound>;

export const BodyReplay = z.object({
  seed: z.string(),
  count: z.int().describe('Of all rounds.'),
  at: z.number().describe('Of the last round.'),
  recent: z.array(BodyRound).describe('The last few.'),
});
export type BodyReplay = z.infer<typeof BodyReplay>;

export const RoundsRequest = closedObject({
  lease: z.string().max(128),
  from: z.int().nonnegative(),
});
export type RoundsRequest = z.infer<typeof RoundsRequest>;

export const BodyEnding = z.union([
  closedObject({ failure: z.object({ message: z.string(), code: z.string().optional() }) }),
  closedObject({ output: z.unknown() }),
]);
export type BodyEnding = z.infer<typeof BodyEnding>;

/** The result of a call of the body: where it can go no further. */
export const BodyStop = z.object({
  steps: z
    .array(
      z.object({
        tool: ToolName,
        arguments: z.unknown(),
        mark: z.string().max(200),
        label: z.string().max(200).optional(),
      }),
    )
    .max(MAX_OPEN_STEPS),
  /** The numbers of waits that have lost a race. The body is told no more of them. */
  withdrawn: z
    .array(z.int())
    .max(2 * MAX_OPEN_STEPS)
    .optional(),
  ending: BodyEnding.optional(),
});
export type BodyStop = z.infer<typeof BodyStop>;

/** A worker need not wait to be told the result of the only open step, since it has just made that itself. */
export const BodyAhead = closedObject({
  count: z.int().describe('Of the rounds before the one that the worker has told the body itself.'),
  at: z
    .number()
    .describe(
      "The body's time in that round. It is no whole number, so it names no round of Belay's making.",
    ),
  heard: z.string().max(64).describe("The SHA-256 of that round's outcomes as JSON, in hex."),
  stop: z.unknown().describe('Where the body has stopped next.'),
});
export type BodyAhead = z.infer<typeof BodyAhead>;
