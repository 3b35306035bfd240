import type Anthropic from '@anthropic-ai/sdk';
import type { RemoteModel } from '@belay/config';
import type { Attachment, MediaType, OfferedTool } from '@belay/messages';
import { strictFormat } from '../output-format.ts';
import { isStream, readWhole } from '../event-stream.ts';
import { wireName } from '../tool-names.ts';
import { wireSchema, withPlainKeys } from '../tool-schemas.ts';
import { responseTo } from '../transport.ts';
import {
  type Access,
  type AssistantTurn,
  nativeOf,
  orEmpty,
  type Request,
  type Turn,
  wellFormedArguments,
  type Wire,
  withExtraBody,
} from '../wire.ts';
import { anthropicClient } from './anthropic-client.ts';
import { MessageReply } from './message-reply.ts';

type Block = Anthropic.ContentBlockParam;
type ImageType = Exclude<MediaType, 'application/pdf'>;

const textBlock = (text: string): Anthropic.TextBlockParam => ({
  type: 'text',
  text: orEmpty(text),
});

const fileBlock = ({
  type,
  data = '',
}: Attachment): Anthropic.ImageBlockParam | Anthropic.DocumentBlockParam =>
  type === 'application/pdf'
    ? { type: 'document', source: { type: 'base64', media_type: type, data } }
    : { type: 'image', source: { type: 'base64', media_type: type as ImageType, data } };

function neutralBlocks({ text, calls }: AssistantTurn): Block[] {
  const uses = calls.map((call): Block => ({
    type: 'tool_use',
    id: call.ref,
    name: wireName(call.tool),
    input: wellFormedArguments(call.arguments),
  }));
  return text.trim() || calls.length === 0 ? [textBlock(text), ...uses] : uses;
}

/**
 * A signature binds all that came before it, so the same turns must always give the same messages.
 * A turn with thinking goes back as it came, and its results carry the provider's own call ids.
 */
function toMessages(turns: Turn[]): Anthropic.MessageParam[] {
  const ownIds = new Map<string | undefined, string>();
  function blocksOf(turn: Turn): Block[] {
    if (turn.role === 'user') return [textBlock(turn.text), ...(turn.files ?? []).map(fileBlock)];
    if (turn.role === 'tool') {
      const id = ownIds.get(turn.ref) ?? turn.ref;
      const content = turn.files?.length
        ? [textBlock(turn.text), ...turn.files.map(fileBlock)]
        : turn.text;
      return [{ type: 'tool_result', tool_use_id: id, content, is_error: turn.isError }];
    }
    const blocks = nativeOf<Block[]>(turn);
    blocks
      ?.filter((block) => block.type === 'tool_use')
      .forEach(({ id }, i) => ownIds.set(turn.calls[i]?.ref, id));
    return blocks ?? neutralBlocks(turn);
  }

  // All results of a turn must share one user message.
  const messages: { role: 'user' | 'assistant'; content: Block[] }[] = [];
  for (const turn of turns) {
    const role = turn.role === 'assistant' ? 'assistant' : 'user';
    const last = messages.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(turn));
    else messages.push({ role, content: blocksOf(turn) });
  }
  return messages;
}

function toTool({ name, description, inputSchema }: OfferedTool): Anthropic.Tool {
  return {
    name: wireName(name),
    description,
    input_schema: { ...withPlainKeys(wireSchema(inputSchema)), type: 'object' },
  };
}

export function anthropicMessages(model: RemoteModel, access: Access): Wire {
  const client = anthropicClient(model, access);
  // The other two are refused in belay.yaml.
  const { reasoningEffort: given } = model;
  const effort = given === 'none' || given === 'minimal' ? undefined : given;

  function bodyOf({
    system,
    turns,
    tools,
    forbidsCalls,
    format,
    maxOutputTokens,
    without,
  }: Request): Anthropic.MessageCreateParams {
    const output = format && ({ type: 'json_schema', schema: format.schema } as const);
    const body: Anthropic.MessageCreateParams = {
      model: model.model,
      max_tokens: maxOutputTokens,
      system: system.trim() ? system : undefined,
      messages: toMessages(turns),
      tools: tools.length > 0 ? tools.map(toTool) : undefined,
      tool_choice: forbidsCalls ? { type: 'none' } : undefined,
      thinking: effort && { type: 'adaptive' },
      output_config: effort || output ? { effort, format: output } : undefined,
      // At the top, the provider moves the mark itself, and no signed message is touched. A write
      // costs extra, so it pays only where a later turn is likely to read it.
      cache_control:
        model.promptCaching && tools.length > 0 && !without.has('caching')
          ? { type: 'ephemeral' }
          : undefined,
      stream: model.stream,
    };
    return withExtraBody(body, model);
  }

  return {
    async retirement(signal) {
      const found = await client.models?.retrieve(model.model, {}, { signal });
      const isLeaving = found?.lifecycle === 'deprecated' || found?.lifecycle === 'retired';
      return isLeaving ? { date: found.retires_at } : undefined;
    },
    formatOf: (schema) =>
      strictFormat(schema, { allowsOptionalKeys: true, allowsRecursion: false }),

    bodyOf,

    async send(request, listener) {
      const response = await responseTo(
        client.messages.create(bodyOf(request), { signal: listener.signal }),
      );
      const reply = new MessageReply(listener);
      return isStream(response)
        ? reply.fromStream(response)
        : reply.fromWhole(await readWhole(response, listener));
    },
  };
}
