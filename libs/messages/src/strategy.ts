import { z } from 'zod';
import type { AgentDefinition } from './api/agents.ts';
import { RunError } from './api/runs.ts';
import { ModelName, ToolName } from './names.ts';
import { closedObject, JsonObject, JsonValue } from './parsing.ts';

// docs/guides/strategies.md describes this for those who write a strategy.

/** What has happened that a strategy must answer. */
export type Cue =
  | { type: 'start'; input: unknown }
  /** The model has answered without calling a tool. */
  | { type: 'answer'; text: string }
  /** All calls of the model's turn have ended. Its code may have returned a value. */
  | { type: 'results'; returned?: { value: unknown } }
  /** What came of a `consult`: a value that meets its schema, or why there is none. */
  | { type: 'opinion'; value?: unknown; error?: string }
  /** One of the strategy's own calls has ended. `cause` is the code that a child failed with. */
  | {
      type: 'outcome';
      key: string;
      result?: unknown;
      error?: { code: string; message: string; cause?: string };
    };

const AnyJson: z.ZodType = JsonValue;

const move = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  closedObject({
    type: z.literal(type),
    ...shape,
    /** Stored with the move, for `recall`. */
    remember: JsonObject.optional(),
    /** From here on, a call that has taken effect is answered from the journal. */
    isRetry: z.boolean().optional(),
  });

export const Move = z.discriminatedUnion(
  'type',
  [
    move('ask', {
      say: z.string().optional(),
      /** As `say`, but later runs of the thread do not read it. */
      hint: z.string().optional(),
      withoutTools: z.boolean().optional(),
    }),
    move('consult', {
      instructions: z.string(),
      say: z.string(),
      schema: JsonObject.optional(),
      models: z.array(ModelName).min(1).max(16).optional(),
    }),
    move('call', {
      calls: z
        .array(
          closedObject({
            key: z.string(),
            tool: ToolName,
            arguments: AnyJson,
            label: z.string().optional(),
          }),
        )
        .max(10_000),
      /** Its calls whose keys begin so stop waiting for a person, an event or a time. */
      endsWaitsOf: z.array(z.string()).optional(),
    }),
    move('finish', { output: AnyJson }),
    move('fail', { message: z.string(), code: RunError.shape.code.optional() }),
  ],
  'Set type to ask, consult, call, finish or fail.',
);
export type Move = z.infer<typeof Move>;

export interface StrategyRun {
  id: string;
  user: string | undefined;
  labels: Record<string, string>;
  /** Its tools include its delegates and the ways in which it may wait. */
  agent: AgentDefinition;
  turnsLeft: number;
  /** Its own calls whose outcome it has yet to be told. */
  openCalls: number;
  recall(name: string): unknown;
  /** With the real values in place of placeholders. Show it to no model. */
  unmasked(value: unknown): unknown;
}

export interface Briefing {
  /** They follow the agent's. */
  instructions?: string;
  /** The model is offered one tool, which runs code that may call the others. */
  writesCode?: boolean;
  /** Not every answer is the output, so the strategy states the output's schema itself. */
  statesSchema?: boolean;
}

/** Pure: each move is stored, and the strategy is never asked for it again. */
export interface Strategy {
  brief?(agent: AgentDefinition): Briefing;
  next(cue: Cue, run: StrategyRun): Move;
}
