import { z } from 'zod';
import { Attachment } from '../api/files.ts';
import { JsonObject } from '../parsing.ts';
import { ClientSettings, ModelApi } from './client-settings.ts';

/** An outside agent's own fields, for a provider with the same API. */
const extra = JsonObject.optional();
/** Those of one part of a message, such as a cache mark. */
const mark = JsonObject.optional();

/** The text and the files of a message in their order, if it came in several parts. `file` is an id. */
const parts = z
  .array(z.object({ text: z.string().optional(), file: z.string().optional(), mark }))
  .optional();

export const OfferedTool = z.object({
  name: z.string(),
  description: z.string().optional(),
  inputSchema: JsonObject,
  extra,
});
export type OfferedTool = z.infer<typeof OfferedTool>;

/** `arguments` is the text that the model wrote, which may not be JSON. */
export const ProposedCall = z.object({ tool: z.string(), arguments: z.string() });
export type ProposedCall = z.infer<typeof ProposedCall>;

/** An answer as its provider wrote it, kept for its signed reasoning. Only its issuer gets it back. */
export const NativeAnswer = z.object({
  issuer: z.string(),
  api: ModelApi.optional(),
  json: z.string(),
});
export type NativeAnswer = z.infer<typeof NativeAnswer>;

/** One entry of a conversation, in no vendor's format. The first is the system entry. */
export const TranscriptEntry = z.discriminatedUnion('role', [
  z.object({
    role: z.literal('system'),
    text: z.string(),
    tools: z.array(OfferedTool),
    outputSchema: JsonObject.optional(),
    client: ClientSettings.optional(),
    parts,
  }),
  z.object({
    role: z.literal('user'),
    text: z.string(),
    files: z.array(Attachment).optional(),
    isRepair: z.literal(true).optional(),
    /** It is for this run alone. */
    isHint: z.literal(true).optional(),
    /** A hint that a critic or a planner reads too. */
    isFound: z.literal(true).optional(),
    /** It belongs to the message before it. */
    isPart: z.literal(true).optional(),
    /** An instruction in the middle of a conversation. */
    isSystem: z.literal(true).optional(),
    parts,
    extra,
  }),
  z.object({
    role: z.literal('assistant'),
    text: z.string(),
    calls: z.array(ProposedCall.extend({ ref: z.string() })),
    native: NativeAnswer.optional(),
    /** The reasoning that an outside agent has sent back, in the form of its API. */
    thoughts: z.array(JsonObject).optional(),
    extra,
    mark,
  }),
  z.object({
    role: z.literal('tool'),
    ref: z.string(),
    text: z.string(),
    isError: z.boolean(),
    files: z.array(Attachment).optional(),
    /** A tool that the model may call from here on. */
    offers: OfferedTool.optional(),
    mark,
  }),
]);
export type TranscriptEntry = z.infer<typeof TranscriptEntry>;

/** The latest entries, and the hash of the blob that holds the segment before them. */
export const TranscriptSegment = z.object({
  v: z.literal(1),
  previous: z.string().nullable(),
  entries: z.array(TranscriptEntry),
});
export type TranscriptSegment = z.infer<typeof TranscriptSegment>;

/** What one run added to its thread. The run owns its older segments. */
export const Chapter = z.object({
  v: z.literal(1),
  previous: z.string().nullable(),
  runId: z.string(),
  transcript: TranscriptSegment,
  /** How many of its first turns were compacted away. */
  cutTurns: z.int().optional(),
});
export type Chapter = z.infer<typeof Chapter>;

/** No run's id has a slash. */
export const ownerOfThread = (threadId: string): string => `thread/${threadId}`;
