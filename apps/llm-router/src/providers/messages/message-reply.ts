import { compiled, isThought, type TokenUsage } from '@belay/messages';
import { z } from 'zod';
import { finishOf } from '../endings.ts';
import { readEvents } from '../event-stream.ts';
import type { Listener } from '../provider.ts';
import { cutOff, joinedArguments, type Reply, Tier, Tokens, wellFormedArguments } from '../wire.ts';

/** Loose, because it may go back to the provider whole. */
const Block = z.looseObject({
  type: z.string(),
  text: z.string().optional(),
  thinking: z.string().optional(),
  signature: z.string().optional(),
  name: z.string().optional(),
});
type Block = z.infer<typeof Block>;

const Usage = z.object({
  input_tokens: Tokens.nullish(),
  output_tokens: Tokens.nullish(),
  cache_read_input_tokens: Tokens.nullish(),
  cache_creation_input_tokens: Tokens.nullish(),
  output_tokens_details: z.object({ thinking_tokens: Tokens.nullish() }).nullish(),
  speed: Tier,
  inference_geo: Tier,
});
type Usage = z.infer<typeof Usage>;
const MaybeUsage = Usage.optional().catch(undefined);

const Message = z.object({
  content: z.array(Block),
  stop_reason: z.string().nullish(),
  usage: MaybeUsage,
});

const Delta = z.object({
  text: z.string().optional(),
  thinking: z.string().optional(),
  signature: z.string().optional(),
  partial_json: z.string().optional(),
  stop_reason: z.string().nullish(),
});

const Event = z.object({
  type: z.string(),
  index: z.int().default(0),
  message: z.object({ usage: MaybeUsage }).optional(),
  content_block: Block.optional(),
  delta: Delta.optional(),
  usage: MaybeUsage,
});

function usageOf(usage: Usage): TokenUsage | undefined {
  const { input_tokens: fresh, output_tokens: outputTokens } = usage;
  if (typeof fresh !== 'number' || typeof outputTokens !== 'number') return undefined;
  const cachedInputTokens = usage.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
  return {
    // Unlike OpenAI's, Anthropic's input count leaves out what the cache read or wrote.
    inputTokens: fresh + cachedInputTokens + cacheWriteTokens,
    cachedInputTokens,
    cacheWriteTokens,
    outputTokens,
    reasoningTokens: usage.output_tokens_details?.thinking_tokens ?? 0,
  };
}

const withInput = ({ block, json }: { block: Block; json: string }): Block =>
  json ? { ...block, input: wellFormedArguments(json) } : block;

/** Puts one message together from its events. */
export class MessageReply {
  /** `json` is a call's input as the model wrote it. */
  private readonly blocks = new Map<number, { block: Block; json: string }>();
  private usage: Usage = {};
  private isInCall = false;
  private reason: string | null | undefined;

  constructor(private readonly listener: Listener) {}

  async fromStream(answer: Response): Promise<Reply> {
    try {
      await readEvents(answer, this.listener, (event) => this.take(compiled(Event).parse(event)));
    } catch (error) {
      if (!this.reason) throw error;
    }
    if (!this.reason) throw cutOff();
    return this.whole();
  }

  fromWhole(json: unknown): Reply {
    const { content, stop_reason: reason, usage = {} } = Message.parse(json);
    content.forEach((block, index) => this.blocks.set(index, { block, json: '' }));
    [this.reason, this.usage] = [reason, usage];
    return this.whole();
  }

  private take({
    type,
    index,
    message,
    content_block: block,
    delta,
    usage,
  }: z.infer<typeof Event>): void {
    // The output count at the start is a placeholder. Later counts are totals, and overwrite.
    if (message) this.usage = { ...message.usage, output_tokens: undefined };
    const counted = Object.entries(usage ?? {}).filter(
      ([, value]) => value !== null && value !== undefined,
    );
    Object.assign(this.usage, Object.fromEntries(counted));
    if (block) this.blocks.set(index, { block, json: '' });
    if (block?.type === 'thinking') this.listener.onThinking();
    if (block) this.isInCall = block.type === 'tool_use';
    // Anthropic holds a long argument back until it is whole, and only pings meanwhile.
    if (type === 'ping' && this.isInCall) this.listener.onWork(' ');
    if (type === 'message_delta') this.reason = delta?.stop_reason ?? this.reason;

    const open = this.blocks.get(index);
    if (type === 'content_block_stop' && open && isThought(open.block))
      this.listener.onThought?.({ block: withInput(open) });
    if (type !== 'content_block_delta' || !open || !delta) return;
    for (const field of ['text', 'thinking', 'signature'] as const) {
      if (delta[field]) open.block[field] = (open.block[field] ?? '') + delta[field];
    }
    open.json = joinedArguments(open.json, delta.partial_json ?? '');
    if (delta.thinking) this.listener.onThought?.({ delta: delta.thinking });
    if (delta.text) this.listener.onText(delta.text);
    else this.listener.onWork(delta.thinking ?? delta.signature ?? delta.partial_json ?? '');
  }

  private whole(): Reply {
    const parts = [...this.blocks.values()];
    const blocks = parts
      .map(withInput)
      // The API refuses an empty text block, its own too.
      .filter(({ type, text }) => type !== 'text' || text);
    const usage = usageOf(this.usage);
    const needsReplay = blocks.some(isThought);
    return {
      text: blocks.map(({ type, text }) => (type === 'text' ? text : '')).join(''),
      calls: parts
        .filter(({ block }) => block.type === 'tool_use')
        .map(({ block, json }) => ({
          tool: block.name ?? '',
          arguments: json || JSON.stringify(block.input ?? {}),
        })),
      finish: finishOf(this.reason, usage),
      usage,
      tier: this.usage.speed === 'fast' ? 'fast' : (this.usage.inference_geo ?? 'global'),
      native: needsReplay ? blocks : undefined,
    };
  }
}
