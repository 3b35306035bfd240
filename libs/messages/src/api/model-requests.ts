import { z } from 'zod';
import { ModelName } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { ModelAttempt } from '../topics/model-calls.ts';
import { TranscriptEntry } from '../topics/transcript.ts';
import { pageFields } from './paging.ts';

export const ModelCallSummary = z.object({
  number: z.int().describe("Counts the run's own calls from 1."),
  seq: z.int().describe('Of its event model.requested.'),
  at: z.string(),
  purpose: z
    .enum(['turn', 'repair', 'aside', 'summary'])
    .describe("An aside is a strategy's question about the conversation, such as a critique."),
  model: z.string().describe('The last that was asked, or else the first of the chain.'),
  attempts: z.array(ModelAttempt.pick({ model: true, result: true })),
  status: z.enum(['open', 'answered', 'failed']),
});
export type ModelCallSummary = z.infer<typeof ModelCallSummary>;

export const ModelCallsQuery = closedObject({
  after: z.coerce.number().int().min(0).default(0),
  limit: pageFields.limit,
});
export type ModelCallsQuery = z.infer<typeof ModelCallsQuery>;

const Prompt = z.object({
  entries: z.array(TranscriptEntry).describe('The first has the instructions and the tools.'),
  maxOutputTokens: z.int().positive(),
  withoutTools: z.boolean().optional().describe('The model had to answer in words.'),
});

export const ModelRequest = ModelCallSummary.extend({ prompt: Prompt });
export type ModelRequest = z.infer<typeof ModelRequest>;

export const ModelRequestQuery = closedObject({
  call: z.coerce.number().int().min(1).optional().describe('Its number. Default: the last.'),
});
export type ModelRequestQuery = z.infer<typeof ModelRequestQuery>;

export const ProviderBodyRequest = closedObject({ model: ModelName, prompt: Prompt });
export type ProviderBodyRequest = z.infer<typeof ProviderBodyRequest>;

export const ProviderBody = z.object({
  provider: z.string(),
  body: JsonObject.nullable().describe('Null for a scripted model and for a provider module.'),
});
export type ProviderBody = z.infer<typeof ProviderBody>;
