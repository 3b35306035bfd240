import { type ClientSettings, JsonObject, type OfferedTool } from '@belay/messages';
import { z } from 'zod';
import type { Ask, Fields } from './api.ts';
import { Conversation, type Piece } from './conversation.ts';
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

const Message = z.object({
  role: z.enum(['user', 'assistant', 'system'], 'Use user or assistant.'),
  content: Content,
});
const Use = z.object({ id: z.string(), name: z.string(), input: z.unknown() });
const Result = z.object({
  tool_use_id: z.string(),
  content: Content.nullish(),
  is_error: z.boolean().nullish(),
});
const Format = Typed.extend(SchemaFormat.shape);

const Body = z.looseObject({
  model: z.string(),
  messages: z.array(Message).min(1, 'Give at least one.'),
  system: Content.default([]),
  max_tokens: MaxTokens,
  tools: z.array(z.looseObject({ type: z.string().nullish() })).default([]),
  tool_choice: z
    .object({
      type: z.enum(['auto', 'any', 'tool', 'none'], 'Use auto, any, tool or none.'),
      name: z.string().optional(),
      disable_parallel_tool_use: z.boolean().optional(),
    })
    .optional(),
  temperature: z.number().optional(),
  top_p: z.number().optional(),
  stop_sequences: z.array(z.string()).optional(),
  stream: z.boolean().default(false),
  output_config: z
    .looseObject({ effort: z.string().nullish(), format: Format.nullish() })
    .default({}),
  output_format: Format.optional(),
});
type Body = z.infer<typeof Body>;

const cacheMarkOf = ({ cache_control }: Typed): Fields | undefined => ifAny({ cache_control });

function pieceOf([path, part]: [string, Typed]): Piece {
  const { type, text, source, ...rest } = part;
  if (type === 'text') return { text: read(`${path}.text`, Text, text), mark: ifAny(rest) };
  if (type !== 'image' && type !== 'document') return unknownPart(path, part);
  const { type: kind, data, url } = read(`${path}.source`, JsonObject, source);
  if (kind === 'text')
    return { text: read(`${path}.source.data`, Text, data), mark: cacheMarkOf(part) };
  return {
    file: fileAt(`${path}.source`, data ?? url, { mayBeLink: type === 'image' }),
    mark: ifAny(rest),
  };
}

function addUser(conversation: Conversation, parts: [string, Typed][]): void {
  const isResult = ([, { type }]: [string, Typed]): boolean => type === 'tool_result';
  for (const [path, part] of parts.filter(isResult)) {
    const { tool_use_id: id, content, is_error: isError } = read(path, Result, part);
    const pieces = eachPart(`${path}.content`, content ?? []).map(pieceOf);
    conversation.result(id, pieces, isError ?? false, cacheMarkOf(part));
  }
  const others = parts.filter((part) => !isResult(part));
  if (others.length > 0 || parts.length === 0) conversation.user(others.map(pieceOf));
}

function addAssistant(conversation: Conversation, parts: [string, Typed][]): void {
  conversation.assistant();
  for (const [path, part] of parts) {
    if (part.type === 'text') conversation.say([pieceOf([path, part])]);
    else if (part.type === 'tool_use') {
      const { id, name, input } = read(path, Use, part);
      conversation.call(id, name, JSON.stringify(input ?? {}), cacheMarkOf(part));
    }
    // Thinking that broke off has no signature, and would be refused.
    else if (part.type !== 'thinking' || part.signature) conversation.think(part);
  }
}

function toolChoiceOf({ tool_choice: choice }: Body): ClientSettings['toolChoice'] {
  if (choice?.type === 'tool') return { tool: read('tool_choice.name', Text, choice.name) };
  return choice?.type === 'any' ? 'required' : choice?.type === 'none' ? 'none' : undefined;
}

const isOwn = ({ type }: Body['tools'][number]): boolean => (type ?? 'custom') === 'custom';

/** A client may run a tool that Anthropic has defined, such as bash. Its calls come by its name, and pass the gate. */
const toolsOf = ({ tools }: Body): OfferedTool[] =>
  tools.flatMap((tool, i) =>
    isOwn(tool) || tool.name
      ? toolAt(`tools[${i}]`, isOwn(tool) ? tool : { name: tool.name }, 'input_schema')
      : [],
  );

export function readMessages(given: Fields, betas: string | undefined): Ask {
  const body = read('', Body, withoutNulls(given));
  const {
    model,
    messages,
    system,
    max_tokens,
    tools,
    tool_choice,
    stop_sequences: stop,
    stream,
    ...others
  } = body;
  const { output_config, output_format, ...fields } = others;
  const { effort, format: own, ...config } = output_config;
  const format = own ?? output_format;
  const conversation = new Conversation();
  conversation.instruct(eachPart('system', system).map(pieceOf));
  messages.forEach(({ role, content }, i) => {
    const parts = eachPart(`messages[${i}].content`, content);
    if (role === 'system') conversation.system(parts.map(pieceOf));
    else (role === 'user' ? addUser : addAssistant)(conversation, parts);
  });
  return {
    instructions: conversation.instructions,
    history: conversation.history,
    tools: checkTools(toolsOf(body)),
    outputSchema: schemaOf(format, format?.schema),
    maxOutputTokens: max_tokens,
    isStreamed: stream,
    settings: {
      api: 'messages',
      toolChoice: toolChoiceOf(body),
      isSerial: tool_choice?.disable_parallel_tool_use || undefined,
      temperature: fields.temperature,
      topP: fields.top_p,
      stop: stop?.length ? stop : undefined,
      effort: effort ?? undefined,
      verbatim: {
        fields: withoutNulls({ ...fields, output_config: ifAny(config) }),
        format,
        hostedTools: tools.filter((tool) => !isOwn(tool)),
        betas,
      },
    },
  };
}
