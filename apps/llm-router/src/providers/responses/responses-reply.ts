import { asText, isThought, type TokenUsage } from '@belay/messages';
import { z } from 'zod';
import { finishOf } from '../endings.ts';
import { ErrorInReply } from '../failures.ts';
import { readEvents } from '../event-stream.ts';
import type { Listener } from '../provider.ts';
import { cutOff, type Reply, Tier, Tokens } from '../wire.ts';

/** Loose, because it may go back to the provider whole. */
const Item = z.looseObject({
  type: z.string(),
  content: z
    .array(
      z.looseObject({
        type: z.string(),
        text: z.string().optional(),
        refusal: z.string().optional(),
      }),
    )
    .nullish(),
  phase: z.string().nullish(),
  name: z.string().optional(),
  arguments: z.unknown().optional(),
});
type Item = z.infer<typeof Item>;

const Whole = z.object({
  status: z.string().optional(),
  output: z.array(Item).nullish(),
  error: z.unknown().optional(),
  service_tier: Tier,
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
  usage: z
    .object({
      input_tokens: Tokens,
      output_tokens: Tokens,
      input_tokens_details: z
        .object({ cached_tokens: Tokens.nullish(), cache_write_tokens: Tokens.nullish() })
        .nullish(),
      output_tokens_details: z.object({ reasoning_tokens: Tokens.nullish() }).nullish(),
    })
    .nullish()
    .catch(undefined),
});

const Event = z.object({
  type: z.string(),
  delta: z.unknown().optional(),
  item: z.unknown().optional(),
  response: z.unknown().optional(),
});

const LAST_EVENTS = new Set(['response.completed', 'response.incomplete', 'response.failed']);

export async function replyFromStream(answer: Response, listener: Listener): Promise<Reply> {
  const items: Item[] = [];
  let reply: Reply | undefined;
  let opened: Item | undefined;
  // Read to its end, so that the connection serves the next call.
  try {
    await readEvents(answer, listener, (json) => {
      const { type, delta, item, response } = Event.parse(json);
      if (type === 'error') throw new ErrorInReply(json);
      if (LAST_EVENTS.has(type)) reply = replyFromWhole(response, items);
      else if (type === 'response.output_item.done') {
        const block = Item.parse(item);
        items.push(block);
        if (isThought(block)) listener.onThought?.({ block });
      } else if (type === 'response.output_item.added') {
        opened = Item.parse(item);
        if (opened.type === 'reasoning') listener.onThinking();
      } else if (typeof delta !== 'string') return;
      else if (type === 'response.output_text.delta' && opened?.phase !== 'commentary')
        listener.onText(delta);
      else listener.onWork(delta);
      // A summary is far shorter than the reasoning, with long silences between its parts.
      if (type !== 'response.reasoning_summary_text.delta') return;
      listener.onThinking();
      listener.onThought?.({ delta: String(delta), id: String(opened?.id) });
    });
  } catch (error) {
    if (!reply) throw error;
  }
  if (!reply) throw cutOff();
  return reply;
}

/** Some servers leave the last event's output empty, having sent each item before. */
export function replyFromWhole(json: unknown, streamed?: Item[]): Reply {
  const whole = Whole.parse(json);
  const { status, output, error, incomplete_details: details, usage } = whole;
  if (error || status === 'failed') throw new ErrorInReply(error);
  const items = output?.length ? output : (streamed ?? output);
  if (!items) throw cutOff();

  const calls = items
    .filter(({ type }) => type === 'function_call')
    .map((call) => ({ tool: call.name ?? '', arguments: asText(call.arguments ?? '') }));
  // Commentary may go with a call, but it is no part of an answer.
  const parts = items
    .filter(({ type, phase }) => type === 'message' && (phase !== 'commentary' || calls.length > 0))
    .flatMap(({ content }) => content ?? []);
  const isRefused =
    details?.reason === 'content_filter' || parts.some(({ type }) => type === 'refusal');
  // Reasoning that is not encrypted would be looked up at the provider, which has kept nothing.
  const thoughts = items.filter(({ type }) => type === 'reasoning');
  const needsReplay = thoughts.length > 0 || items.some(({ phase }) => phase);
  const tokens = usage ? usageOf(usage) : undefined;
  return {
    text: parts.map(({ text, refusal }) => text ?? refusal ?? '').join(''),
    calls,
    finish: isRefused ? 'refused' : finishOf(status, tokens),
    usage: tokens,
    tier: whole.service_tier,
    native: needsReplay && thoughts.every((item) => item.encrypted_content) ? items : undefined,
  };
}

function usageOf(usage: NonNullable<z.infer<typeof Whole>['usage']>): TokenUsage {
  return {
    inputTokens: usage.input_tokens,
    cachedInputTokens: usage.input_tokens_details?.cached_tokens ?? 0,
    cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
    outputTokens: usage.output_tokens,
    reasoningTokens: usage.output_tokens_details?.reasoning_tokens ?? 0,
  };
}
