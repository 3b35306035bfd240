import { asText, compiled, JsonObject, type TokenUsage } from '@belay/messages';
import { z } from 'zod';
import { finishOf } from '../endings.ts';
import { ErrorInReply } from '../failures.ts';
import { readEvents } from '../event-stream.ts';
import type { Listener } from '../provider.ts';
import { MAX_CALLS_IN_ANSWER, tooLarge } from '../reply-body.ts';
import { cutOff, joinedArguments, type Reply, Tier, Tokens } from '../wire.ts';

/** What a server wants back on its own messages. */
export interface ChatNative {
  reasoning_content?: string;
  reasoning_details?: Record<string, unknown>[];
  /** Gemini's signatures, by the call's place. */
  callExtras?: unknown[];
}

// As lenient as compatible servers need: content in parts, arguments as an object, no usage.
const CallPiece = z.object({
  index: z.int().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
  extra_content: z.unknown().optional(),
});

const Piece = z.object({
  content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
  refusal: z.string().nullish(),
  reasoning: z.unknown().optional(),
  reasoning_content: z.string().nullish(),
  reasoning_details: z.array(JsonObject).nullish(),
  tool_calls: z.array(CallPiece).nullish(),
  /** The form from before parallel calls. */
  function_call: CallPiece.shape.function,
});

const Usage = z
  .object({
    prompt_tokens: Tokens,
    completion_tokens: Tokens,
    total_tokens: Tokens.nullish(),
    prompt_tokens_details: z
      .object({ cached_tokens: Tokens.nullish(), cache_write_tokens: Tokens.nullish() })
      .nullish(),
    completion_tokens_details: z.object({ reasoning_tokens: Tokens.nullish() }).nullish(),
  })
  .nullish()
  .catch(undefined);

const Chunk = z.object({
  choices: z
    .array(
      z.object({
        finish_reason: z.string().nullish(),
        delta: Piece.nullish(),
        message: Piece.nullish(),
      }),
    )
    .nullish(),
  usage: Usage,
  service_tier: Tier,
  x_groq: z.object({ usage: Usage }).nullish(),
  error: z.unknown().optional(),
});

function usageOf(usage: NonNullable<z.infer<typeof Usage>>): TokenUsage {
  const { prompt_tokens: prompt, completion_tokens: shown } = usage;
  const cachedInputTokens = usage.prompt_tokens_details?.cached_tokens ?? 0;
  // A part cannot pass its whole, so this server leaves cached tokens out of the prompt's count.
  const inputTokens = cachedInputTokens > prompt ? prompt + cachedInputTokens : prompt;
  // Gemini counts its thinking in the total alone.
  const outputTokens = Math.max(shown, (usage.total_tokens ?? 0) - inputTokens);
  return {
    inputTokens,
    cachedInputTokens,
    cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
    outputTokens,
    reasoningTokens: usage.completion_tokens_details?.reasoning_tokens ?? outputTokens - shown,
  };
}

interface OpenCall {
  index: number | null | undefined;
  id: string | null | undefined;
  tool: string;
  arguments: string;
  extra?: unknown;
}

/** Puts one reply together from its chunks. */
export class ChatReply {
  private text = '';
  private refusal = '';
  private reason: string | undefined;
  private usage: TokenUsage | undefined;
  private tier: string | undefined;
  private readonly calls: OpenCall[] = [];
  private readonly native: ChatNative = {};

  constructor(
    private readonly listener: Listener,
    private readonly limit: number,
  ) {}

  async fromStream(answer: Response): Promise<Reply> {
    try {
      const isDone = await readEvents(answer, this.listener, (chunk) => this.take(chunk));
      // A server that counted the answer and said that it was done has only left out the reason.
      if (isDone && this.usage)
        this.reason ??= this.usage.outputTokens < this.limit ? 'stop' : 'length';
    } catch (error) {
      // After the finish reason only the usage can be missing, and that is estimated.
      if (!this.reason) throw error;
    }
    if (!this.reason) throw cutOff();
    return this.whole();
  }

  fromWhole(body: unknown): Reply {
    if (!this.take(body)) throw cutOff();
    return this.whole();
  }

  /** Says whether the chunk had a choice. */
  private take(json: unknown): boolean {
    const { choices, usage, service_tier: tier, x_groq: groq, error } = compiled(Chunk).parse(json);
    const [choice] = choices ?? [];
    if (error || choice?.finish_reason === 'error') throw new ErrorInReply(error);
    const counted = usage ?? groq?.usage;
    if (counted) this.usage = usageOf(counted);
    this.tier = tier ?? this.tier;
    const piece = choice?.delta ?? choice?.message;
    if (piece) this.add(piece);
    this.reason = choice?.finish_reason || this.reason;
    return choice !== undefined;
  }

  private add(piece: z.infer<typeof Piece>): void {
    const { content, reasoning, reasoning_content: thought } = piece;
    const text = Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : content;
    if (text) {
      this.text += text;
      this.listener.onText(text);
    } else if (Array.isArray(content)) this.listener.onWork(JSON.stringify(content));

    if (piece.refusal) this.refusal += piece.refusal;
    if (thought) this.native.reasoning_content = (this.native.reasoning_content ?? '') + thought;
    const delta = thought || (typeof reasoning === 'string' && reasoning);
    if (delta) this.listener.onThought?.({ delta });
    const work = piece.refusal || thought || reasoning;
    if (work) this.listener.onWork(asText(work));
    for (const detail of piece.reasoning_details ?? []) this.addDetail(detail);
    for (const call of piece.tool_calls ?? []) this.addCall(call);
    if (piece.function_call && !piece.tool_calls?.length)
      this.addCall({ function: piece.function_call });
  }

  /** OpenRouter streams a block of reasoning in pieces, and its signature covers the whole. */
  private addDetail(detail: Record<string, unknown>): void {
    const details = (this.native.reasoning_details ??= []);
    const last = details.at(-1);
    const field = detail.type === 'reasoning.summary' ? 'summary' : 'text';
    this.listener.onWork(asText(detail.data ?? detail[field] ?? ''));
    if (!last || detail.data || last.type !== detail.type || last.index !== detail.index) {
      return void details.push(detail);
    }
    const given = Object.entries(detail).filter(([, value]) => value);
    Object.assign(last, Object.fromEntries(given), {
      [field]: `${last[field] ?? ''}${detail[field] ?? ''}`,
    });
  }

  /** Some servers send no index, and some send 0 for every call, so a new id or name starts one too. */
  private addCall({
    index,
    id,
    function: called,
    extra_content: extra,
  }: z.infer<typeof CallPiece>): void {
    const hasIndex = typeof index === 'number';
    let call = this.calls.findLast((open) => !hasIndex || open.index === index);
    const isAnother = id ? id !== call?.id : !hasIndex && Boolean(called?.name);
    if (!call || (isAnother && call.tool && called?.name)) {
      if (this.calls.length >= MAX_CALLS_IN_ANSWER) throw tooLarge();
      this.calls.push((call = { index, id, tool: '', arguments: '' }));
    }
    const written = asText(called?.arguments ?? '');
    call.tool ||= called?.name ?? '';
    call.arguments = joinedArguments(call.arguments, written);
    call.extra ??= extra;
    this.listener.onWork(`${called?.name ?? ''}${written}`);
  }

  private whole(): Reply {
    const { calls, refusal, reason, native } = this;
    if (calls.some(({ extra }) => extra)) native.callExtras = calls.map(({ extra }) => extra);
    return {
      text: refusal || this.text,
      calls: calls.map((call) => ({ tool: call.tool, arguments: call.arguments })),
      finish: refusal ? 'refused' : finishOf(reason, this.usage),
      usage: this.usage,
      tier: this.tier,
      native: Object.keys(native).length > 0 ? native : undefined,
    };
  }
}
