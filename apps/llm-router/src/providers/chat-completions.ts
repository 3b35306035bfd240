import type { RemoteModel } from '@belay/config';
import { asText, type ModelAnswer, type OfferedTool, type TranscriptEntry } from '@belay/messages';
import OpenAI from 'openai';
import { z } from 'zod';
import {
  type Completion,
  type Provider,
  ProviderFailure,
  reported,
  systemOf,
  wellFormedArguments,
} from './provider.ts';
import { toolNamed, wireName } from './tool-names.ts';

const Tokens = z.int().nonnegative();

// As lenient as compatible servers need: content in parts, arguments as an object, no usage.
const Choice = z.object({
  finish_reason: z.string().nullish(),
  message: z.object({
    content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
    refusal: z.string().nullish(),
    tool_calls: z
      .array(
        z.object({ function: z.object({ name: z.string(), arguments: z.unknown().optional() }) }),
      )
      .nullish(),
  }),
});

const Reply = z.object({
  choices: z.tuple([Choice], z.unknown()),
  usage: z
    .object({
      prompt_tokens: Tokens,
      completion_tokens: Tokens,
      prompt_tokens_details: z.object({ cached_tokens: Tokens.nullish() }).nullish(),
    })
    .optional()
    .catch(undefined),
});

function toMessages(entry: TranscriptEntry): OpenAI.ChatCompletionMessageParam[] {
  switch (entry.role) {
    case 'system':
      return entry.text ? [{ role: 'system', content: entry.text }] : [];
    case 'user':
      return [{ role: 'user', content: entry.text }];
    case 'tool':
      return [{ role: 'tool', tool_call_id: entry.ref, content: entry.text }];
    case 'assistant': {
      if (entry.calls.length === 0) return [{ role: 'assistant', content: entry.text }];
      const calls = entry.calls.map((call) => ({
        id: call.ref,
        type: 'function' as const,
        function: {
          name: wireName(call.tool),
          arguments: JSON.stringify(wellFormedArguments(call.arguments)),
        },
      }));
      return [{ role: 'assistant', content: entry.text || null, tool_calls: calls }];
    }
  }
}

function toTool({ name, description, inputSchema }: OfferedTool): OpenAI.ChatCompletionTool {
  const parameters = { type: 'object', properties: {}, ...inputSchema };
  return { type: 'function', function: { name: wireName(name), description, parameters } };
}

function fromReply(body: unknown, tools: OfferedTool[]): Completion {
  // OpenRouter reports a provider's failure inside a 200.
  const { error } = (body ?? {}) as { error?: unknown };
  if (error) throw new ProviderFailure('unavailable', asText(error));

  const { choices, usage } = Reply.parse(body);
  const [{ message, finish_reason: reason }] = choices;
  const { content, refusal } = message;
  const isRefused = Boolean(refusal) || reason === 'content_filter';
  const answer: ModelAnswer = {
    text:
      refusal ||
      (Array.isArray(content) ? content.map(({ text = '' }) => text).join('') : (content ?? '')),
    calls: (message.tool_calls ?? []).map((call) => ({
      tool: toolNamed(call.function.name, tools),
      arguments: asText(call.function.arguments ?? ''),
    })),
    finish: isRefused ? 'refused' : reason === 'length' ? 'cut' : 'complete',
  };
  const counted = usage && {
    inputTokens: usage.prompt_tokens,
    cachedInputTokens: usage.prompt_tokens_details?.cached_tokens ?? 0,
    outputTokens: usage.completion_tokens,
  };
  return { answer, usage: reported(counted) };
}

export function chatCompletions(
  model: RemoteModel,
  apiKey: string | undefined,
): Provider['complete'] {
  // Each is given, or the SDK would take it from the environment and send it to any server.
  const client = new OpenAI({
    baseURL: model.baseUrl ?? 'https://api.openai.com/v1',
    apiKey: apiKey ?? 'none',
    organization: null,
    project: null,
    defaultHeaders: apiKey ? undefined : { authorization: null },
    maxRetries: 0,
    logLevel: 'off',
  });
  // OpenAI's newer models refuse the old name, and compatible servers refuse or ignore the new.
  const limitField = model.provider === 'openai' ? 'max_completion_tokens' : 'max_tokens';

  return async (prompt, signal) => {
    const { tools } = systemOf(prompt);
    const request = {
      model: model.model,
      messages: prompt.entries.flatMap(toMessages),
      tools: tools.length > 0 ? tools.map(toTool) : undefined,
      [limitField]: prompt.maxOutputTokens,
    };
    return fromReply(await client.chat.completions.create(request, { signal }), tools);
  };
}
