import type * as Public from '@belay/messages';
import type { ProviderError, Thought, TokenUsage } from '@belay/messages';

export interface Listener extends Public.Listener {
  /** Hears the reasoning, for an outside agent that speaks the provider's own API. */
  onThought?: ((thought: Thought) => void) | undefined;
  /** Hears the size of the reply so far. If it gives a promise, no more is read until that resolves. */
  onBytes?: ((bytes: number) => Promise<void> | undefined) | undefined;
}

export interface Prompt extends Public.Prompt {
  /** The answer's text is then a JSON list of those texts' vectors, as float32 in base64. */
  embed?: string[];
  /** Nothing may be left out to make it fit. */
  isWhole?: boolean;
}

/** `tier` is the price's tier that the reply names. */
export type Completion = Public.Completion & { tier?: string | undefined };

/** Without a date, the provider has only said that it will come. */
export interface Retirement {
  date: string | null;
}

export interface Provider {
  complete(prompt: Prompt, listener: Listener): Promise<Completion>;
  /** What `complete` would send first, to a server that has refused nothing. */
  bodyOf?(prompt: Prompt): Record<string, unknown>;
  retirement?(signal: AbortSignal): Promise<Retirement | undefined>;
}

interface Signs {
  status?: number;
  retryAfterMs?: number;
  isOutOfCredit?: boolean;
  /** The refusal is about this model, so another may take the same request. */
  isOfThisModel?: boolean;
  /** The server refused before it showed any output. */
  isFree?: boolean;
  usage?: TokenUsage;
  /** The request had too many bytes, whatever its tokens. */
  isTooLarge?: boolean;
  hasNoCredentials?: boolean;
}

/** The only thing that a provider in this service throws. `unusable` is the slip of a model that is up. */
export class ProviderFailure extends Error {
  constructor(
    readonly kind: ProviderError['failure'] | 'unusable',
    message: string,
    readonly signs: Signs = {},
  ) {
    super(message);
  }
}
