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
  hasCacheMarks,
  nativeOf,
  orEmpty,
  type Part,
  partsOf,
  type Request,
  type Turn,
  wellFormedArguments,
  type Wire,
  withExtraBody,
} from '../wire.ts';
import { anthropicClient } from './anthropic-client.ts';
import { MessageReply } from './message-reply.ts';
import { withThinkingThatFits } from './thinking-budget.ts';

type Block = Anthropic.ContentBlockParam;
type FileBlock = Anthropic.ImageBlockParam | Anthropic.DocumentBlockParam;
type ImageType = Exclude<MediaType, 'application/pdf'>;

const BETAS = 'anthropic-beta';
const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;

const textBlock = (text: string): Anthropic.TextBlockParam => ({
  type: 'text',
  text: orEmpty(text),
});

function fileBlock({ type, data = '', url }: Attachment): FileBlock {
  if (url) return { type: 'image', source: { type: 'url', url } };
  return type === 'application/pdf'
    ? { type: 'document', source: { type: 'base64', media_type: type, data } }
    : { type: 'image', source: { type: 'base64', media_type: type as ImageType, data } };
}

const blockOf = (part: Part): Anthropic.TextBlockParam | FileBlock => ({
  ...part.mark,
  ...('text' in part ? textBlock(part.text) : fileBlock(part.file)),
});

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
    if (turn.role === 'user') return partsOf(turn).map(blockOf);
    if (turn.role === 'tool') {
      const id = ownIds.get(turn.ref) ?? turn.ref;
      const content = turn.files?.length ? partsOf(turn).map(blockOf) : turn.text;
      return [
        { ...turn.mark, type: 'tool_result', tool_use_id: id, content, is_error: turn.isError },
      ];
    }
    const blocks = nativeOf<Block[]>(turn);
    blocks
      ?.filter((block) => block.type === 'tool_use')
      .forEach(({ id }, i) => ownIds.set(turn.calls[i]?.ref, id));
    const all = blocks ?? [
      ...((turn.thoughts ?? []) as unknown as Block[]),
      ...neutralBlocks(turn),
    ];
    return turn.mark ? all.with(-1, { ...turn.mark, ...(all.at(-1) as Block) }) : all;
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

function toTool({ name, description, inputSchema, extra }: OfferedTool): Anthropic.Tool {
  return {
    ...extra,
    name: wireName(name),
    description,
    input_schema: { ...withPlainKeys(wireSchema(inputSchema)), type: 'object' },
  };
}

function toolChoiceOf({ client, forbidsCalls }: Request): Anthropic.ToolChoice | undefined {
  const { toolChoice: choice, isSerial: disable_parallel_tool_use } = client ?? {};
  if (forbidsCalls || choice === 'none') return { type: 'none' };
  if (typeof choice === 'object')
    return { type: 'tool', name: wireName(choice.tool), disable_parallel_tool_use };
  return (
    (choice ?? disable_parallel_tool_use) && {
      type: choice ? 'any' : 'auto',
      disable_parallel_tool_use,
    }
  );
}

/** A hosted tool may have a name, and the gate then knows it by that too. */
function toolsOf({ tools, client }: Request): Anthropic.ToolUnion[] {
  const hosted = client?.verbatim?.hostedTools ?? [];
  const own = tools.filter((tool) => hosted.every(({ name }) => name !== tool.name));
  return [...(hosted as unknown as Anthropic.ToolUnion[]), ...own.map(toTool)];
}

export function anthropicMessages(model: RemoteModel, access: Access): Wire {
  const client = anthropicClient(model, access);

  function bodyOf(request: Request): Anthropic.MessageCreateParams {
    const { system, systemParts, format, without, client: asked } = request;
    const tools = toolsOf(request);
    const choice = tools.length > 0 ? toolChoiceOf(request) : undefined;
    const given = asked?.effort ?? model.reasoningEffort;
    const effort = EFFORTS.find((one) => one === given);
    // A model that thinks cannot be made to call a tool. A client of this API says itself whether it thinks.
    const isForced = choice?.type === 'any' || choice?.type === 'tool';
    const thinks =
      effort &&
      !isForced &&
      !asked?.verbatim?.fields.thinking &&
      !(asked?.verbatim && asked.effort);
    const output =
      format &&
      ((format.verbatim as Anthropic.JSONOutputFormat) ?? {
        type: 'json_schema',
        schema: format.schema,
      });
    const caches = model.promptCaching && tools.length > 0 && !without.has('caching');
    const body: Anthropic.MessageCreateParams = {
      model: model.model,
      max_tokens: request.maxOutputTokens,
      system:
        systemParts?.map(({ text = '', mark }) => ({ ...mark, ...textBlock(text) })) ??
        (system.trim() ? system : undefined),
      messages: toMessages(request.turns),
      tools: tools.length > 0 ? tools : undefined,
      tool_choice: choice,
      stop_sequences: asked?.stop,
      thinking: thinks ? { type: 'adaptive' } : undefined,
      output_config: effort || output ? { effort, format: output } : undefined,
      // At the top, the provider moves the mark itself, and no signed message is touched. A write
      // costs extra, so it pays only where a later turn is likely to read it.
      cache_control: caches && !hasCacheMarks(request) ? { type: 'ephemeral' } : undefined,
      stream: model.stream,
    };
    return withThinkingThatFits(withExtraBody(body, request, model), asked?.verbatim?.betas);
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
      const betas = request.client?.verbatim?.betas;
      const headers = betas ? { [BETAS]: [access.headers[BETAS] ?? [], betas].flat().join() } : {};
      const response = await responseTo(
        client.messages.create(bodyOf(request), {
          signal: listener.signal,
          headers,
        }),
      );
      const reply = new MessageReply(listener);
      return isStream(response)
        ? reply.fromStream(response)
        : reply.fromWhole(await readWhole(response, listener));
    },
  };
}
