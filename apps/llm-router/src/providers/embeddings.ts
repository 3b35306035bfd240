import { jsonOrUndefined } from '@belay/messages';
import type OpenAI from 'openai';
import { z } from 'zod';
import { type Listener, ProviderFailure } from './provider.ts';
import { ReplyBody } from './reply-body.ts';
import { responseTo } from './transport.ts';
import { type Reply, type Request, Tokens } from './wire.ts';

const Embeddings = z.object({
  data: z.array(z.object({ index: z.int().default(0), embedding: z.array(z.number()).min(1) })),
  usage: z.object({ prompt_tokens: Tokens }).nullish(),
});

export async function embed(
  client: OpenAI,
  model: string,
  { embed: texts = [], client: asked }: Request,
  listener: Listener,
): Promise<Reply> {
  const input =
    asked?.embeds === 'tokens' ? texts.map((one) => JSON.parse(one) as number[]) : texts;
  // Not every compatible server knows base64.
  const body: OpenAI.EmbeddingCreateParams = {
    ...asked?.verbatim?.fields,
    model,
    input,
    encoding_format: 'float',
  };
  const answer = await responseTo(client.embeddings.create(body, { signal: listener.signal }));
  const { data = [], usage } =
    Embeddings.safeParse(jsonOrUndefined(await new ReplyBody(answer, listener).whole())).data ?? {};
  if (data.length !== input.length)
    throw new ProviderFailure('lost', 'The reply did not hold a vector for each text.');
  const vectors = data
    .sort((a, b) => a.index - b.index)
    .map(({ embedding }) => Buffer.from(Float32Array.from(embedding).buffer).toString('base64'));
  const tokens = usage ? { inputTokens: usage.prompt_tokens, outputTokens: 0 } : undefined;
  return { text: JSON.stringify(vectors), calls: [], finish: 'complete', usage: tokens };
}
