import type { Tally } from '@belay/messages';
import { z } from 'zod';
import type { Ask, Fields } from './api.ts';
import { read, withoutNulls } from './reading.ts';

/** The vectors of so many fit in one answer, at 3,072 dimensions too. */
const INPUTS_IN_A_CALL = 128;

const Text = z.string().min(1, 'Give a text that is not empty.');
const Tokens = z.array(z.int()).min(1);
const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).min(1).max(2048);

const Body = z.looseObject({
  model: z.string(),
  input: z.union(
    [
      Text.transform((one) => [one]),
      Tokens.transform((one) => [one]),
      listOf(Text),
      listOf(Tokens),
    ],
    'Give a text that is not empty, or a list of up to 2,048.',
  ),
  encoding_format: z.enum(['float', 'base64'], 'Use float or base64.').optional(),
});

/** One for each call of the model. */
export function readEmbeddings(given: Fields): Ask[] {
  const { model, input, encoding_format, ...fields } = read('', Body, withoutNulls(given));
  const embeds = typeof input[0] === 'string' ? 'text' : 'tokens';
  const texts = input.map((one) => (typeof one === 'string' ? one : JSON.stringify(one)));
  return Array.from({ length: Math.ceil(texts.length / INPUTS_IN_A_CALL) }, (_, i) => ({
    instructions: [],
    history: texts
      .slice(i * INPUTS_IN_A_CALL, (i + 1) * INPUTS_IN_A_CALL)
      .map((text) => ({ entry: { role: 'user', text } })),
    tools: [],
    maxOutputTokens: 0,
    isStreamed: false,
    settings: { api: 'chat', embeds, verbatim: { fields } },
  }));
}

function floatsIn(base64: string): number[] {
  return [...new Float32Array(Uint8Array.from(Buffer.from(base64, 'base64')).buffer)];
}

/** A reply's text is a JSON list of vectors, as float32 in base64. */
export function embeddingsOf(body: Fields, replies: { text: string; usage: Tally }[]): object {
  const data = replies
    .flatMap(({ text }) => JSON.parse(text) as string[])
    .map((vector, index) => ({
      object: 'embedding',
      index,
      embedding: body.encoding_format === 'base64' ? vector : floatsIn(vector),
    }));
  const tokens = replies.reduce((sum, { usage }) => sum + usage.inputTokens, 0);
  return {
    object: 'list',
    model: body.model,
    data,
    usage: { prompt_tokens: tokens, total_tokens: tokens },
  };
}
