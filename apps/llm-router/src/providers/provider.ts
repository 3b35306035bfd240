import type { Prompt as Conversation, ProviderError, TokenUsage } from '@belay/messages';

export type { Completion, Listener, Provider } from '@belay/messages';

/** With `embed`, the answer's text is a JSON list of those texts' vectors, as float32 in base64. */
export type Prompt = Conversation & { embed?: string[] };

interface Signs {
  status?: number;
  retryAfterMs?: number;
  isOutOfCredit?: boolean;
  /** The refusal is about this model, so another may take the same request. */
  isOfThisModel?: boolean;
  /** The server refused before it showed any output. */
  isFree?: boolean;
  usage?: TokenUsage;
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
