import Anthropic from '@anthropic-ai/sdk';
import type { RemoteModel } from '@belay/config';
import type { ModelAnswer, OfferedTool, TranscriptEntry } from '@belay/messages';
import { z } from 'zod';
import {
  type Completion,
  type Provider,
  reported,
  systemOf,
  wellFormedArguments,
} from './provider.ts';
import { toolNamed, wireName } from './tool-names.ts';

/** Longer than any deadline of ours. Without one the SDK refuses a large `max_tokens`. */
const SDK_TIMEOUT_MS = 600_000;

const FINISH_OF_STOP_REASON = new Map<string | null | undefined, ModelAnswer['finish']>([
  ['max_tokens', 'cut'],
  ['model_context_window_exceeded', 'cut'],
  ['schema_enforcement_failed', 'cut'],
  ['refusal', 'refused'],
]);

const Tokens = z.int().nonnegative();

const Reply = z.object({
  content: z.array(
    z.object({
      type: z.string(),
      text: z.string().optional(),
      name: z.string().optional(),
      input: z.unknown().optional(),
    }),
  ),
  stop_reason: z.string().nullish(),
  usage: z
    .object({
      input_tokens: Tokens,
      output_tokens: Tokens,
      cache_read_input_tokens: Tokens.nullish(),
      cache_creation_input_tokens: Tokens.nullish(),
    })
    .optional()
    .catch(undefined),
});

/** The API refuses a text block that is blank. */
function textBlock(text: string): Anthropic.TextBlockParam {
  return { type: 'text', text: text.trim() ? text : '(empty)' };
}

function blocksOf(entry: TranscriptEntry): Anthropic.ContentBlockParam[] {
  if (entry.role === 'tool') {
    return [
      { type: 'tool_result', tool_use_id: entry.ref, content: entry.text, is_error: entry.isError },
    ];
  }
  if (entry.role !== 'assistant' || entry.calls.length === 0) return [textBlock(entry.text)];
  const uses = entry.calls.map((call) => ({
    type: 'tool_use' as const,
    id: call.ref,
    name: wireName(call.tool),
    input: wellFormedArguments(call.arguments),
  }));
  return entry.text.trim() ? [textBlock(entry.text), ...uses] : uses;
}

/** All results of a turn must share one user message. */
function toMessages(entries: TranscriptEntry[]): Anthropic.MessageParam[] {
  const messages: { role: 'user' | 'assistant'; content: Anthropic.ContentBlockParam[] }[] = [];
  for (const entry of entries.filter(({ role }) => role !== 'system')) {
    const role = entry.role === 'assistant' ? 'assistant' : 'user';
    const last = messages.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(entry));
    else messages.push({ role, content: blocksOf(entry) });
  }
  return messages;
}

function toTool({ name, description, inputSchema }: OfferedTool): Anthropic.Tool {
  return { name: wireName(name), description, input_schema: { ...inputSchema, type: 'object' } };
}

function fromReply(body: unknown, tools: OfferedTool[]): Completion {
  const { content, stop_reason: reason, usage } = Reply.parse(body);
  const answer: ModelAnswer = {
    text: content.map(({ type, text = '' }) => (type === 'text' ? text : '')).join(''),
    calls: content
      .filter(({ type }) => type === 'tool_use')
      .map(({ name = '', input = {} }) => ({
        tool: toolNamed(name, tools),
        arguments: JSON.stringify(input),
      })),
    finish: FINISH_OF_STOP_REASON.get(reason) ?? 'complete',
  };
  const cachedInputTokens = usage?.cache_read_input_tokens ?? 0;
  const counted = usage && {
    // Unlike OpenAI's, Anthropic's input count leaves out what the cache read or wrote.
    inputTokens: usage.input_tokens + cachedInputTokens + (usage.cache_creation_input_tokens ?? 0),
    cachedInputTokens,
    outputTokens: usage.output_tokens,
  };
  return { answer, usage: reported(counted) };
}

export function anthropicMessages(
  model: RemoteModel,
  apiKey: string | undefined,
): Provider['complete'] {
  // Each is given, or the SDK would take it from the environment and send it to any server.
  const client = new Anthropic({
    baseURL: model.baseUrl?.replace(/\/v1\/?$/, '') ?? 'https://api.anthropic.com',
    apiKey: apiKey ?? 'none',
    authToken: null,
    maxRetries: 0,
    timeout: SDK_TIMEOUT_MS,
    logLevel: 'off',
    // Its own spans would count each call's tokens a second time.
    openTelemetry: false,
  });

  return async (prompt, signal) => {
    const { text, tools } = systemOf(prompt);
    const request = {
      model: model.model,
      max_tokens: prompt.maxOutputTokens,
      system: text.trim() ? text : undefined,
      messages: toMessages(prompt.entries),
      tools: tools.length > 0 ? tools.map(toTool) : undefined,
    };
    return fromReply(await client.messages.create(request, { signal }), tools);
  };
}
