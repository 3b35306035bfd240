import { z } from 'zod';
import { readReplyId, type ReplyRef } from '../ids.ts';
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
  refuse,
  SchemaFormat,
  schemaOf,
  Text,
  toolAt,
  Typed,
  unknownPart,
  withoutNulls,
} from './reading.ts';

const Item = z.looseObject({ type: z.string().nullish() });
const Message = z.object({
  role: z.enum(
    ['system', 'developer', 'user', 'assistant'],
    'Use system, developer, user or assistant.',
  ),
  content: Content,
});
const Call = z.object({ call_id: z.string(), name: z.string(), arguments: z.string() });
const Output = z.object({ call_id: z.string(), output: Content });

const Body = z.looseObject({
  ...openAiFields,
  input: z.union([z.string(), z.array(Item)], 'Give a string, or a list of items.'),
  instructions: z.string().optional(),
  previous_response_id: z.string().optional(),
  max_output_tokens: MaxTokens,
  reasoning: z.looseObject({ effort: z.string().nullish() }).optional(),
  text: z.looseObject({ format: Typed.extend(SchemaFormat.shape).optional() }).default({}),
});

/** Gives the text of an earlier reply, which OpenAI would have kept. */
export type TextOfReply = (reply: ReplyRef) => Promise<string>;

function pieceOf([path, part]: [string, Typed]): Piece {
  const {
    type,
    text,
    refusal,
    image_url: url,
    detail,
    file_data: data,
    annotations,
    logprobs,
    ...rest
  } = part;
  if (type === 'input_text') return { text: read(`${path}.text`, Text, text), mark: ifAny(rest) };
  if (type === 'output_text' || type === 'refusal')
    return { text: read(`${path}.text`, Text, text ?? refusal) };
  if (type === 'input_file') return { file: fileAt(`${path}.file_data`, data) };
  if (type !== 'input_image') return unknownPart(path, part);
  const file = fileAt(`${path}.image_url`, url, { mayBeLink: true });
  return { file, mark: detail === 'low' ? { detail } : undefined };
}

const piecesOf = (path: string, content: z.infer<typeof Content>): Piece[] =>
  eachPart(path, content, 'input_text').map(pieceOf);

const replyAt = (path: string, id: string): ReplyRef =>
  readReplyId(id) ??
  refuse(path, 'Belay has given no reply with this id. Send the conversation itself.');

async function add(
  conversation: Conversation,
  path: string,
  item: z.infer<typeof Item>,
  textOf: TextOfReply,
): Promise<void> {
  const type = item.type ?? ('role' in item ? 'message' : 'item_reference');
  if (type === 'message') {
    const { role, content } = read(path, Message, item);
    const pieces = piecesOf(`${path}.content`, content);
    if (role === 'assistant') conversation.say(pieces);
    else if (role === 'user') conversation.user(pieces);
    else conversation.system(pieces);
  } else if (type === 'function_call') {
    const { call_id: id, name, arguments: args } = read(path, Call, item);
    conversation.call(id, name, args);
  } else if (type === 'function_call_output') {
    const { call_id: id, output } = read(path, Output, item);
    conversation.result(id, piecesOf(`${path}.output`, output));
  } else if (type === 'item_reference') {
    const id = read(`${path}.id`, Text, item.id);
    // An open run has its own reasoning, and a model ignores that of earlier ones.
    if (id.startsWith('msg_'))
      conversation.say([{ text: await textOf(replyAt(`${path}.id`, id)) }]);
    else if (id.startsWith('fc_')) refuse(`${path}.id`, 'Send the function_call itself.');
  } else if (type === 'reasoning') {
    // The provider has kept nothing to look it up by.
    if (item.encrypted_content) conversation.think(withoutNulls(item));
  } else if (type.endsWith('_call')) conversation.think(item);
  else
    refuse(
      `${path}.type`,
      `Belay takes no "${type}". Send messages, function calls and their outputs.`,
    );
}

export async function readResponses(given: Fields, textOf: TextOfReply): Promise<Ask> {
  const body = read('', Body, withoutNulls(given));
  const {
    model,
    input,
    instructions = '',
    tools,
    tool_choice,
    parallel_tool_calls,
    temperature,
    ...others
  } = body;
  const { top_p, stream, stream_options, store, include, max_output_tokens, ...more } = others;
  const {
    previous_response_id: previous,
    text: { format, ...text },
    ...fields
  } = more;
  if (Array.isArray(input) && input.length === 0 && previous === undefined)
    refuse('input', 'Give at least one item.');
  const conversation = new Conversation(previous !== undefined);
  conversation.instruct([{ text: instructions }]);
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
  for (const [i, item] of items.entries()) await add(conversation, `input[${i}]`, item, textOf);
  const functions = tools.flatMap((tool, i) =>
    tool.type === 'function' ? toolAt(`tools[${i}]`, tool, 'parameters') : [],
  );
  return {
    instructions: conversation.instructions,
    history: conversation.history,
    after: previous === undefined ? undefined : replyAt('previous_response_id', previous),
    tools: checkTools(functions),
    outputSchema: schemaOf(format, format?.schema),
    maxOutputTokens: max_output_tokens,
    isStreamed: stream,
    settings: {
      api: 'responses',
      toolChoice: toolChoiceOf(tool_choice),
      isSerial: parallel_tool_calls === false || undefined,
      temperature,
      topP: top_p,
      effort: fields.reasoning?.effort ?? undefined,
      verbatim: {
        fields: withoutNulls({ ...fields, text: ifAny(text) }),
        format,
        hostedTools: tools.filter(({ type }) => type !== 'function'),
      },
    },
  };
}
