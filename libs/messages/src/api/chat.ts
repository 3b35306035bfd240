import { z } from 'zod';
import { Id } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { Source } from './knowledge.ts';
import { pageFields } from './paging.ts';
import { Run, RunError, User, WaitQuery } from './runs.ts';

const id = z.string();

const ToolPart = z.object({
  type: z.literal('tool'),
  id,
  tool: z.string(),
  state: z
    .enum(['queued', 'running', 'confirming', 'waiting', 'succeeded', 'failed', 'declined'])
    .describe('confirming waits for the user, and waiting for staff, an event or a time.'),
  arguments: JsonObject.optional(),
  progress: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.string().optional(),
  confirmation: z
    .object({ id, until: z.string().optional(), isConfirmed: z.boolean().optional() })
    .optional(),
});
export type ToolPart = z.infer<typeof ToolPart>;

export const MessagePart = z.discriminatedUnion('type', [
  z.object({
    type: z.enum(['text', 'reasoning']),
    id,
    text: z.string(),
    isOpen: z.boolean().optional().describe('The model is still writing it.'),
  }),
  z.object({
    type: z.literal('file'),
    id,
    mediaType: z.string(),
    name: z.string().optional(),
    bytes: z.int(),
  }),
  z.object({
    type: z.literal('question'),
    id,
    question: z.string(),
    schema: JsonObject.optional(),
    isOpen: z.boolean(),
  }),
  Source.extend({ type: z.literal('source'), id }),
  ToolPart,
]);
export type MessagePart = z.infer<typeof MessagePart>;

/** One side's turn in a thread, as its user may read it. */
export const ChatMessage = z.object({
  id,
  role: z.enum(['user', 'assistant']),
  runId: z.string(),
  createdAt: z.string(),
  parts: z.array(MessagePart),
  status: Run.shape.status.optional().describe("Of an assistant's message."),
  error: RunError.optional(),
});
export type ChatMessage = z.infer<typeof ChatMessage>;

export const MessagesQuery = closedObject({
  format: z.enum(['belay', 'ai-sdk', 'ag-ui']).default('belay'),
  after: pageFields.after.describe('The `next` of a page, which leads to earlier messages.'),
  limit: z.coerce.number().int().min(1).max(200).default(50).describe('Of turns.'),
  ...WaitQuery.shape,
});
export type MessagesQuery = z.infer<typeof MessagesQuery>;

const MAX_IMPORTED = 2000;

export const ImportedMessage = closedObject({
  role: z.enum(['user', 'assistant']),
  text: z.string().regex(/\S/, 'Give some text, or leave this message out.'),
});
export type ImportedMessage = z.infer<typeof ImportedMessage>;

export const ImportRequest = closedObject({
  agent: Id.describe('Whose pii and thread settings apply.'),
  user: User.optional(),
  messages: z
    .array(ImportedMessage)
    .max(MAX_IMPORTED, `Give at most ${MAX_IMPORTED} at a time.`)
    .refine(
      (messages) => messages[0]?.role === 'user' && messages.at(-1)?.role === 'assistant',
      "Begin with a user's message, and end with an assistant's.",
    ),
});
export type ImportRequest = z.infer<typeof ImportRequest>;

const clientId = z.string().min(1).max(256);

// Both protocols send the whole history and fields of the app's own, of which little is read.

export const AiSdkChat = z.looseObject({
  id: Id.describe("The thread's."),
  messages: z
    .array(z.looseObject({ id: clientId, role: z.string(), parts: z.array(z.unknown()) }))
    .min(1, 'Give the newest message.'),
  trigger: z.enum(['submit-message', 'regenerate-message']).optional(),
  messageId: clientId.nullish(),
});
export type AiSdkChat = z.infer<typeof AiSdkChat>;

export const AgUiRun = z.looseObject({
  threadId: Id,
  runId: clientId,
  messages: z.array(z.looseObject({ id: clientId, role: z.string() })),
  resume: z
    .array(
      z.looseObject({
        interruptId: Id,
        status: z.enum(['resolved', 'cancelled']),
        payload: z.unknown().optional(),
      }),
    )
    .max(100)
    .nullish(),
});
export type AgUiRun = z.infer<typeof AgUiRun>;
