import { type RemoteModel, VENDORS } from '@belay/config';
import type { Attachment } from '@belay/messages';
import type OpenAI from 'openai';
import { embed } from '../embeddings.ts';
import {
  effortOf,
  functionOf,
  openAiClient,
  samplingOf,
  shutdownOf,
  tierFor,
} from '../openai-client.ts';
import { openAiFormat, strictFormat } from '../output-format.ts';
import { isStream, readWhole } from '../event-stream.ts';
import { wireName } from '../tool-names.ts';
import { responseTo } from '../transport.ts';
import {
  type Access,
  type AssistantTurn,
  dataUrlOf,
  detailFor,
  hasCacheMarks,
  isPdf,
  needsParts,
  type Part,
  partsOf,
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

const marked = (
  text: string,
  mark: Part['mark'],
): string | OpenAI.ChatCompletionContentPartText[] =>
  mark ? [{ ...mark, type: 'text', text }] : text;

function assistantMessage(turn: AssistantTurn, { provider }: RemoteModel): Message {
  const { callExtras, ...reasoning } =
    nativeOf<ChatNative>(turn) ?? (turn.thoughts?.[0] as ChatNative) ?? {};
  const message = { ...turn.extra, ...reasoning, role: 'assistant' } as const;
  if (turn.calls.length === 0)
    return { ...message, content: marked(orEmpty(turn.text), turn.mark) };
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
  return {
    ...message,
    content: turn.text ? marked(turn.text, turn.mark) : null,
    tool_calls: calls,
  };
}

function partOf(part: Part, model: RemoteModel): OpenAI.ChatCompletionContentPart {
  const { detail: asked, ...mark } = part.mark ?? {};
  if ('text' in part) return { ...mark, type: 'text', text: part.text };
  const url = dataUrlOf(part.file);
  if (isPdf(part.file))
    return { ...mark, type: 'file', file: { filename: PDF_NAME, file_data: url } };
  const detail = VENDORS[model.provider].hasOpenAiModels ? detailFor(model, part.mark) : undefined;
  return { ...mark, type: 'image_url', image_url: { url, detail } };
}

/** A tool's message holds only text here, so the files of a turn's results follow the last of them. */
function withFilesAfterResults(turns: Turn[]): Turn[] {
  const files: Attachment[] = [];
  return turns.flatMap((turn, i): Turn[] => {
    const before = turns[i - 1];
    const next = turns[i + 1];
    if (turn.role === 'tool') files.push(...(turn.files ?? []));
    // A system message holds only text too.
    const goesOn = next?.role === 'tool' || (next?.role === 'user' && !next.isSystem);
    if (files.length === 0 || (turn.role === 'tool' && goesOn)) return [turn];
    const text = 'These are the files in the results above.';
    if (turn.role === 'user' && before?.role === 'tool')
      return [
        {
          ...turn,
          parts: undefined,
          text: `${text}\n\n${turn.text}`,
          files: [...files.splice(0), ...(turn.files ?? [])],
        },
      ];
    return [turn, { role: 'user', text, files: files.splice(0) }];
  });
}

function toMessage(turn: Turn, model: RemoteModel): Message {
  if (turn.role === 'assistant') return assistantMessage(turn, model);
  if (turn.role === 'tool')
    return { role: 'tool', tool_call_id: turn.ref, content: marked(turn.text, turn.mark) };
  if (turn.isSystem) return { ...turn.extra, role: 'system', content: turn.text };
  const content = needsParts(turn) ? partsOf(turn).map((part) => partOf(part, model)) : turn.text;
  return { ...turn.extra, role: 'user', content };
}

function systemMessages({ system, systemParts = [] }: Request): Message[] {
  const content = systemParts.some(({ mark }) => mark)
    ? systemParts.map(({ text = '', mark }) => ({ ...mark, type: 'text' as const, text }))
    : system;
  return system ? [{ role: 'system', content }] : [];
}

function toolChoiceOf({
  client,
  tools,
}: Request): OpenAI.ChatCompletionToolChoiceOption | undefined {
  const choice = tools.length > 0 ? client?.toolChoice : undefined;
  return typeof choice === 'object'
    ? { type: 'function', function: { name: wireName(choice.tool) } }
    : choice;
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

  function bodyOf(request: Request): OpenAI.ChatCompletionCreateParams {
    const { turns, tools, forbidsCalls, format, maxOutputTokens, without, client } = request;
    const offered = [
      ...tools.map((tool) => ({ type: 'function', function: functionOf(tool) })),
      ...(client?.verbatim?.hostedTools ?? []),
    ] as OpenAI.ChatCompletionTool[];
    const caches = asksForCaching && !without.has('caching') && !hasCacheMarks(request);
    const body: OpenAI.ChatCompletionCreateParams & { cache_control: unknown } = {
      model: model.model,
      messages: [
        ...systemMessages(request),
        ...withFilesAfterResults(turns).flatMap((turn, i, all) => [
          ...bridge(all[i - 1], turn),
          toMessage(turn, model),
        ]),
      ],
      tools: offered.length > 0 && (!forbidsCalls || knowsToolChoice) ? offered : undefined,
      tool_choice: forbidsCalls ? (knowsToolChoice ? 'none' : undefined) : toolChoiceOf(request),
      [limitField]: maxOutputTokens,
      ...samplingOf(request, model),
      stop: client?.stop,
      reasoning_effort: effortOf(request, model),
      response_format:
        format &&
        ((format.verbatim as OpenAI.ResponseFormatJSONSchema) ?? {
          type: 'json_schema',
          json_schema: { name: 'output', schema: format.schema, strict: format.isStrict },
        }),
      cache_control: caches ? { type: 'ephemeral' } : undefined,
      service_tier: tierFor(model),
      stream,
      stream_options: asksForUsage && !without.has('usage') ? { include_usage: true } : undefined,
    };
    return withExtraBody(body, request, model);
  }

  return {
    embed: (request, listener) => embed(client, model.model, request, listener),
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
