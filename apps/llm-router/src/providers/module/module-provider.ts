import { describeErrors, ModelAnswer, parseWith, BelayError } from '@belay/messages';
import { z } from 'zod';
import type { Completion, Listener, Prompt, Provider } from '../provider.ts';
import { Tokens } from '../wire.ts';
import { failureOf } from './module-faults.ts';

const Usage = z
  .object({
    inputTokens: Tokens,
    cachedInputTokens: Tokens.optional(),
    cacheWriteTokens: Tokens.optional(),
    outputTokens: Tokens,
    reasoningTokens: Tokens.optional(),
  })
  .refine(
    ({ inputTokens, cachedInputTokens = 0, cacheWriteTokens = 0 }) =>
      cachedInputTokens + cacheWriteTokens <= inputTokens,
    'inputTokens must include those that the cache read or wrote.',
  );

const Completed = z.object({ answer: ModelAnswer, usage: Usage.optional() });

function checked(given: unknown): Completion {
  try {
    return parseWith(Completed, given);
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    const faults = describeErrors(error.errors ?? []);
    throw new Error(`The module's completion is not valid. ${faults}`, { cause: error });
  }
}

/** An operator's provider, held to what the router expects of its own. */
export class ModuleProvider implements Provider {
  constructor(
    private readonly inner: Provider,
    private readonly issuer: string,
    private readonly key: string | undefined,
  ) {}

  async complete(prompt: Prompt, listener: Listener): Promise<Completion> {
    const { signal } = listener;
    let isOver = false;
    let hasOutput = false;
    // A module may go on talking after its call has ended.
    const heard = (tell: (text: string) => void) => (text: unknown) => {
      if (isOver || typeof text !== 'string' || !text) return;
      hasOutput = true;
      tell(text);
    };
    const guarded: Listener = {
      signal,
      onText: heard(listener.onText),
      onWork: heard(listener.onWork),
      onThinking() {
        if (isOver) return;
        hasOutput = true;
        listener.onThinking();
      },
    };
    try {
      const given = await new Promise((resolve, reject) => {
        // The call ends here, whether or not the module heeds the signal.
        signal.addEventListener('abort', () => reject(new Error('Aborted.')));
        Promise.resolve(this.inner.complete(this.copyOf(prompt), guarded)).then(resolve, reject);
      });
      return this.asOurs(checked(given));
    } catch (error) {
      throw failureOf(error, { key: this.key, hasOutput });
    } finally {
      isOver = true;
    }
  }

  /** The entries are cached and go to other models too, so the module must not change them. */
  private copyOf(prompt: Prompt): Prompt {
    const copy = structuredClone(prompt);
    for (const entry of copy.entries)
      if (entry.role === 'assistant' && entry.native?.issuer !== this.issuer) delete entry.native;
    return copy;
  }

  private asOurs({ answer, usage }: Completion): Completion {
    const native = answer.native && { ...answer.native, issuer: this.issuer };
    return { answer: { ...answer, native }, usage };
  }
}
