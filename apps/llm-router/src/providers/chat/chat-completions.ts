import { type RemoteModel, VENDORS } from '@belay/config';
import type { Attachment } from '@belay/messages';
import type OpenAI from 'openai';
import { embed } from '../embeddings.ts';
import { functionOf, openAiClient, shutdownOf, tierFor } from '../openai-client.ts';
import { openAiFormat, strictFormat } from '../output-format.ts';
import { isStream, readWhole } from '../event-stream.ts';
import { wireName } from '../tool-names.ts';
import { responseTo } from '../transport.ts';
import {
  type Access,
  type AssistantTurn,
  dataUrlOf,
  detailFor,
  isPdf,
  PDF_NAME,
  nativeOf,
  orEmpty,
  type Request,
  type Turn,
  wellFormedArguments,
  type Wire,
  withExtraBody,
} from '../wire.ts';
import { type ChatNative, ChatReply } from './chat-reply.ts';
import { requireUncut } from './ollama-context.ts';

type Message = OpenAI.ChatCompletionMessageParam;

/** Gemini refuses a call without a signature, and documents this one for those of other models. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };

function assistantMessage(turn: AssistantTurn, { provider }: RemoteModel): Message {
  const { callExtras, ...reasoning } = nativeOf<ChatNative>(turn) ?? {};
  if (turn.calls.length === 0)
    return { role: 'assistant', content: orEmpty(turn.text), ...reasoning };
  const calls = turn.calls.map((call, i) => ({
    id: call.ref,
    type: 'function' as const,
    function: {
      name: wireName(call.tool),
      arguments: JSON.stringify(wellFormedArguments(call.arguments)),
    },
    extra_content:
      callExtras?.[i] ??
      (VENDORS[provider].signsCalls && !callExtras && i === 0 ? UNSIGNED : undefined),
  }));
  return { role: 'assistant', content: turn.text || null, tool_calls: calls, ...reasoning };
}

function partOf(file: Attachment, model: RemoteModel): OpenAI.ChatCompletionContentPart {
  if (isPdf(file))
    return { type: 'file', file: { filename: PDF_NAME, file_data: dataUrlOf(file) } };
  const detail = VENDORS[model.provider].hasOpenAiModels ? detailFor(model) : undefined;
  return { type: 'image_url', image_url: { url: dataUrlOf(file), detail } };
}

/** A tool's message holds only text here, so the files of a turn's results follow the last of them. */
function withFilesAfterResults(turns: Turn[]): Turn[] {
  const files: Attachment[] = [];
  return turns.flatMap((turn, i): Turn[] => {
    const before = turns[i - 1];
    const next = turns[i + 1];
    if (turn.role === 'tool') files.push(...(turn.files ?? []));
    if (files.length === 0 || (turn.role === 'tool' && next && next.role !== 'assistant'))
      return [turn];
    const text = 'These are the files in the results above.';
    if (turn.role === 'user' && before?.role === 'tool')
      return [
        {
          ...turn,
          text: `${text}\n\n${turn.text}`,
          files: [...files.splice(0), ...(turn.files ?? [])],
        },
      ];
    return [turn, { role: 'user', text, files: files.splice(0) }];
  });
}

function toMessage(turn: Turn, model: RemoteModel): Message {
  if (turn.role === 'assistant') return assistantMessage(turn, model);
  return turn.role === 'user'
    ? {
        role: 'user',
        content: turn.files?.length
          ? [
              { type: 'text', text: orEmpty(turn.text) },
              ...turn.files.map((file) => partOf(file, model)),
            ]
          : turn.text,
      }
    : { role: 'tool', tool_call_id: turn.ref, content: turn.text };
}

export function chatCompletions(model: RemoteModel, access: Access): Wire {
  const client = openAiClient(model, access);
  const { provider, stream } = model;
  const vendor = VENDORS[provider];
  // Compatible servers refuse or ignore the new name.
  const limitField = vendor.hasOpenAiModels ? 'max_completion_tokens' : 'max_tokens';
  const asksForUsage = stream && !vendor.refusesUnknownFields;
  const asksForCaching =
    model.promptCaching &&
    vendor.cachesOnRequestFor &&
    model.model.startsWith(vendor.cachesOnRequestFor);
  const knowsToolChoice = !vendor.mayIgnoreToolChoice;
  const bridge = (before: Turn | undefined, turn: Turn): Message[] =>
    vendor.refusesUserAfterResult && before?.role === 'tool' && turn.role === 'user'
      ? [{ role: 'assistant', content: 'I have the results.' }]
      : [];

  function bodyOf({
    system,
    turns,
    tools,
    forbidsCalls,
    format,
    maxOutputTokens,
    without,
  }: Request): OpenAI.ChatCompletionCreateParams {
    const body: OpenAI.ChatCompletionCreateParams & { cache_control: unknown } = {
      model: model.model,
      messages: [
        ...(system ? [{ role: 'system' as const, content: system }] : []),
        ...withFilesAfterResults(turns).flatMap((turn, i, all) => [
          ...bridge(all[i - 1], turn),
          toMessage(turn, model),
        ]),
      ],
      tools:
        tools.length > 0 && (!forbidsCalls || knowsToolChoice)
          ? tools.map((tool) => ({ type: 'function' as const, function: functionOf(tool) }))
          : undefined,
      tool_choice: forbidsCalls && knowsToolChoice ? ('none' as const) : undefined,
      [limitField]: maxOutputTokens,
      temperature: model.temperature,
      reasoning_effort: model.reasoningEffort,
      response_format: format && {
        type: 'json_schema' as const,
        json_schema: { name: 'output', schema: format.schema, strict: format.isStrict },
      },
      cache_control: asksForCaching && !without.has('caching') ? { type: 'ephemeral' } : undefined,
      service_tier: tierFor(model),
      stream,
      stream_options: asksForUsage && !without.has('usage') ? { include_usage: true } : undefined,
    };
    return withExtraBody(body, model);
  }

  return {
    embed: (texts, listener) => embed(client, model.model, texts, listener),
    retirement: (signal) => shutdownOf(client, model.model, signal),
    formatOf(schema, hasTools) {
      if (vendor.hasOpenAiModels) return openAiFormat(schema);
      // Others decode by a grammar, which leaves no way to call a tool and is not shown to the model.
      const format =
        !hasTools && strictFormat(schema, { allowsOptionalKeys: true, allowsRecursion: false });
      return format ? { ...format, tellsAll: false } : undefined;
    },

    bodyOf,

    async send(request, listener) {
      const body = bodyOf(request);
      const { signal } = listener;
      const response = await responseTo(client.chat.completions.create(body, { signal }));
      const reader = new ChatReply(listener, request.maxOutputTokens);
      const reply = isStream(response)
        ? await reader.fromStream(response)
        : reader.fromWhole(await readWhole(response, listener));
      if (provider === 'ollama' && reply.usage)
        await requireUncut(client, body, reply.usage, signal);
      return reply;
    },
  };
}
