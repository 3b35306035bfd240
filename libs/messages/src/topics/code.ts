import { z } from 'zod';
import { JsonObject } from '../parsing.ts';
import { CommandRef, Millis } from './command.ts';

// Code keeps nothing between its calls. It runs from its start each time, against what it has been told.

/** The outcomes of all calls that the code had open when it could go no further, in its order. */
export const CodeRound = z.object({
  outcomes: z.array(
    z.object({
      tool: z.string(),
      result: z.unknown().optional(),
      error: z.object({ code: z.string(), message: z.string() }).optional(),
    }),
  ),
  /** Present if these calls changed it. */
  state: JsonObject.optional(),
});
export type CodeRound = z.infer<typeof CodeRound>;

/** The latest rounds, and the hash of the run's blob that holds the segment before them. */
export interface Rounds<Round> {
  v: 1;
  previous: string | null;
  rounds: Round[];
}

export const CodeRounds = z.object({
  v: z.literal(1),
  previous: z.string().nullable(),
  rounds: z.array(CodeRound),
});
export type CodeRounds = z.infer<typeof CodeRounds>;

export const CodeRun = CommandRef.extend({
  type: z.literal('code.run'),
  /** The body of an async function. */
  source: z.string(),
  tools: z.array(z.string()),
  /** As it was when the code began. */
  state: JsonObject.optional(),
  now: z.number(),
  seed: z.string(),
  timeoutSeconds: z.number(),
  memoryMb: z.number(),
  told: CodeRounds,
});
export type CodeRun = z.infer<typeof CodeRun>;

export const CodeStop = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('calls'),
    calls: z.array(z.object({ tool: z.string(), arguments: z.unknown() })),
  }),
  z.object({ kind: z.literal('returned'), value: z.unknown() }),
  /** It came to its end, and returned nothing. */
  z.object({ kind: z.literal('ended') }),
  z.object({ kind: z.literal('failed'), message: z.string() }),
]);
export type CodeStop = z.infer<typeof CodeStop>;

export const CodeStopped = CommandRef.extend({
  type: z.literal('code.stopped'),
  stop: CodeStop,
  /** All that it has printed since its start. Empty while it stops for calls. */
  logs: z.string(),
  /** Present if the code has changed it since its last round. */
  state: JsonObject.optional(),
  activeMs: Millis,
});
export type CodeStopped = z.infer<typeof CodeStopped>;
