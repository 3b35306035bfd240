import type { Clock } from '@belay/durable';
import { type Provider, ProviderFailure, type Providers } from '@belay/llm-router';
import { messageOf, type ProposedCall, type TranscriptEntry } from '@belay/messages';

/** `crash` aborts if the runtime dies without this answer. */
export type Answer = (
  model: string,
  entries: TranscriptEntry[],
  crash: AbortSignal,
) => Promise<{
  text: string;
  calls: ProposedCall[];
  error?: number;
  delaySeconds: number;
  usage?: { inputTokens: number; outputTokens: number };
}>;

const tokensIn = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);

/** Lets a test's script play every model. */
export class StandInModels implements Providers {
  private readonly open = new Set<AbortController>();
  private isSilent = false;
  private hasCrashed = false;

  constructor(
    private readonly answer: Answer,
    private readonly clock: Clock,
  ) {}

  isBusy(): boolean {
    return this.open.size > 0;
  }

  /** No call is answered from now on. */
  fallSilent(): void {
    this.isSilent = true;
  }

  crash(): void {
    this.hasCrashed = true;
    for (const call of this.open) call.abort();
  }

  async of(model: string): Promise<Provider> {
    return {
      complete: (prompt, listener) => {
        const call = new AbortController();
        const signal = AbortSignal.any([listener.signal, call.signal]);
        this.open.add(call);
        return new Promise<Awaited<ReturnType<Provider['complete']>>>((resolve, reject) => {
          const lose = (): void => reject(new ProviderFailure('lost', 'Aborted.'));
          if (this.hasCrashed) return lose();
          signal.addEventListener('abort', lose);
          void this.complete(model, call.signal, prompt, { ...listener, signal }).then(
            (done) => this.isSilent || resolve(done),
            reject,
          );
        }).finally(() => this.open.delete(call));
      },
    };
  }

  private async complete(
    model: string,
    crash: AbortSignal,
    ...[{ entries, maxOutputTokens }, listener]: Parameters<Provider['complete']>
  ): ReturnType<Provider['complete']> {
    const {
      text,
      calls,
      error: status,
      delaySeconds,
      usage,
    } = await this.answer(model, entries, crash).catch((error: unknown) => {
      throw new ProviderFailure('rejected', messageOf(error));
    });
    if (delaySeconds > 0 && !listener.signal.aborted)
      await new Promise<void>((resume) =>
        listener.signal.addEventListener('abort', this.clock.after(delaySeconds * 1000, resume)),
      );
    if (status) {
      const isPassing = status === 408 || status === 429 || status >= 500;
      throw new ProviderFailure(
        isPassing ? 'unavailable' : 'rejected',
        `The script answered ${status}.`,
        { status },
      );
    }
    if (text) listener.onText(text);
    const outputTokens = Math.min(tokensIn([text, calls]), maxOutputTokens);
    return {
      answer: { text, calls, finish: 'complete' },
      usage: usage ?? { inputTokens: tokensIn(entries), outputTokens },
    };
  }
}
