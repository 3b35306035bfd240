import { z } from 'zod';
import { JsonObject } from '../parsing.ts';

/** OpenAI's Chat Completions and Responses, and Anthropic's Messages. */
export const ModelApi = z.enum(['chat', 'responses', 'messages']);
export type ModelApi = z.infer<typeof ModelApi>;

/** What an outside agent's request asks of the model, besides messages and tools. */
export const ClientSettings = z.object({
  api: ModelApi,
  toolChoice: z.union([z.enum(['none', 'required']), z.object({ tool: z.string() })]).optional(),
  isSerial: z.literal(true).optional().describe('At most one call in an answer.'),
  temperature: z.number().optional(),
  topP: z.number().optional(),
  stop: z.array(z.string()).optional(),
  effort: z.string().optional(),
  embeds: z.enum(['text', 'tokens']).optional().describe('It wants a vector for each message.'),
  verbatim: z
    .object({
      fields: JsonObject,
      format: JsonObject.optional(),
      hostedTools: z.array(JsonObject).optional(),
      betas: z.string().optional(),
    })
    .optional()
    .describe('As the client wrote it, for a provider with the same API.'),
});
export type ClientSettings = z.infer<typeof ClientSettings>;

/** From one index of a transcript up to another, which is left out. */
export const Range = z.tuple([z.int(), z.int()]);
export type Range = z.infer<typeof Range>;

/** A client may trim or rewrite its history. So its run's transcript holds each message once, and a prompt picks from it. */
export const View = z.object({
  ranges: z.array(Range),
  /** By their places in the prompt. Cache marks move with each request, so they are no part of a message. */
  marks: z.record(z.string(), JsonObject).optional(),
  /** The model has been told of a refusal, so the request's choice of a tool no longer binds it. */
  mayAnswer: z.boolean().optional(),
});
export type View = z.infer<typeof View>;
