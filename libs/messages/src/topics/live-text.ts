import { z } from 'zod';

// Both are lossy broadcasts. A run is named as `TENANT/RUN`.

export const VIEWERS_EVERY_MS = 2000;

/** From an orchestrator: somebody is watching these runs. */
export const Viewers = z.object({
  v: z.literal(1),
  runs: z.array(z.string()),
  fromStart: z.boolean(),
});
export type Viewers = z.infer<typeof Viewers>;

/** From a router: pieces of the text of open model calls. */
export const TextDeltas = z.object({
  v: z.literal(1),
  deltas: z.array(z.object({ run: z.string(), id: z.string(), offset: z.int(), text: z.string() })),
});
export type TextDeltas = z.infer<typeof TextDeltas>;

/** A broadcast may be lost, so one that cannot be read simply is. */
export function parseBroadcast<Message>(
  schema: z.ZodType<Message>,
  text: string,
): Message | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** A call's reasoning goes beside its text, under this id. For an outside agent it has a `Thought` on each line. */
export const thoughtsIdOf = (modelCallId: string): string => `${modelCallId}/thoughts`;

/** A piece of the text of a block of reasoning, or the whole block as its provider wrote it. */
export type Thought = { delta: string; id?: string } | { block: Record<string, unknown> };

/** Whether a block of an answer is neither text nor a call, in either API that has blocks. */
export const isThought = ({ type }: { type?: unknown }): boolean =>
  !['text', 'tool_use', 'message', 'function_call'].includes(String(type));
