import { JsonObject } from '@belay/messages';
import { z } from 'zod';
import type { Ask, Fields } from './api.ts';
import { Conversation, type Piece } from './conversation.ts';
import { openAiFields, toolChoiceOf } from './openai-fields.ts';
import {
  checkTools,
  Content,
  eachPart,
  fileAt,
  ifAny,
  MaxTokens,
  read,
  SchemaFormat,
  schemaOf,
  Text,
  toolAt,
  Typed,
  unknownPart,
  withoutNulls,
} from './reading.ts';

const Call = z.object({
  id: z.string(),
  function: z.object({ name: z.string(), arguments: z.string() }),
});

const Message = z.looseObject({
  role: z.enum(
    ['system', 'developer', 'user', 'assistant', 'tool'],
    'Use system, developer, user, assistant or tool.',
  ),
  content: Content.nullish(),
  tool_calls: z.array(Call).nullish(),
});

const Body = z.looseObject({
  ...openAiFields,
  messages: z.array(Message).min(1, 'Give at least one.'),
  max_tokens: MaxTokens,
  max_completion_tokens: MaxTokens,
  stop: z.union([z.string(), z.array(z.string())], 'Give a string, or a list of them.').optional(),
  reasoning_effort: z.string().optional(),
  response_format: Typed.extend({ json_schema: SchemaFormat.optional() }).optional(),
});

function pieceOf([path, part]: [string, Typed]): Piece {
  const { type, [type]: given, ...rest } = part;
  if (type === 'text' || type === 'refusal')
    return { text: read(`${path}.${type}`, Text, given), mark: ifAny(rest) };
  if (type !== 'image_url' && type !== 'file') return unknownPart(path, part);
  const { url, detail, file_data: data } = read(`${path}.${type}`, JsonObject, given);
  const file =
    type === 'file'
      ? fileAt(`${path}.file.file_data`, data)
      : fileAt(`${path}.image_url.url`, url, { mayBeLink: true });
  return { file, mark: ifAny({ ...rest, detail: detail === 'low' ? detail : undefined }) };
}

function add(conversation: Conversation, path: string, message: z.infer<typeof Message>): void {
  const { role, content, tool_calls: calls, tool_call_id: id, ...others } = message;
  const pieces = eachPart(`${path}.content`, content ?? []).map(pieceOf);
  if (role === 'system' || role === 'developer') return conversation.system(pieces);
  if (role === 'tool') return conversation.result(read(`${path}.tool_call_id`, Text, id), pieces);
  if (role === 'user') return conversation.user(pieces, ifAny(others));

  // The SDKs' helpers add the last three to an answer, and no server wants them back.
  const { reasoning_content, reasoning_details, refusal, annotations, parsed, audio, ...extra } =
    others;
  conversation.assistant(ifAny(extra));
  const thought = ifAny({ reasoning_content, reasoning_details });
  if (thought) conversation.think(thought);
  conversation.say(typeof refusal === 'string' ? [{ text: refusal }] : pieces);
  for (const call of calls ?? [])
    conversation.call(call.id, call.function.name, call.function.arguments);
}

export function readChat(given: Fields): Ask {
  const body = read('', Body, withoutNulls(given));
  const {
    model,
    messages,
    tools,
    tool_choice,
    parallel_tool_calls,
    temperature,
    top_p,
    stop,
    ...others
  } = body;
  const { stream, stream_options, store, max_tokens, max_completion_tokens, ...more } = others;
  const { reasoning_effort: effort, response_format: format, ...fields } = more;
  const conversation = new Conversation();
  messages.forEach((message, i) => add(conversation, `messages[${i}]`, message));
  const functions = tools.flatMap(({ type, function: own }, i) => {
    const path = `tools[${i}].function`;
    return type === 'function' ? toolAt(path, read(path, JsonObject, own), 'parameters') : [];
  });
  return {
    instructions: conversation.instructions,
    history: conversation.history,
    tools: checkTools(functions),
    outputSchema: schemaOf(format, format?.json_schema?.schema),
    maxOutputTokens: max_completion_tokens ?? max_tokens,
    isStreamed: stream,
    settings: {
      api: 'chat',
      toolChoice: toolChoiceOf(tool_choice),
      isSerial: parallel_tool_calls === false || undefined,
      temperature,
      topP: top_p,
      stop: stop?.length ? [stop].flat() : undefined,
      effort,
      verbatim: { fields, format, hostedTools: tools.filter(({ type }) => type !== 'function') },
    },
  };
}
