import { isJsonObject, type ModelAnswer, type OfferedTool, parseJson } from '@belay/messages';
import type { TokenUsage, TranscriptEntry } from '@belay/messages';

export interface Prompt {
  entries: TranscriptEntry[];
  maxOutputTokens: number;
}

export interface Completion {
  answer: ModelAnswer;
  /** Undefined when the provider reported none. */
  usage: TokenUsage | undefined;
}

export interface Provider {
  /** For spans. */
  name: string;
  timeoutMs: number;
  /** Makes one request, with no retry, and throws nothing but a ProviderFailure. */
  complete(prompt: Prompt, signal: AbortSignal): Promise<Completion>;
}

/**
 * - `unavailable`: it cost nothing, and another model may do.
 * - `rejected`: the request or the key is at fault, so the chain stops.
 * - `lost`: it may have been billed.
 */
export class ProviderFailure extends Error {
  constructor(
    readonly kind: 'unavailable' | 'rejected' | 'lost',
    message: string,
  ) {
    super(message);
  }
}

export function systemOf({ entries: [first] }: Prompt): { text: string; tools: OfferedTool[] } {
  return first?.role === 'system' ? first : { text: '', tools: [] };
}

/** Providers refuse a history with malformed arguments. The call's result tells of the fault. */
export function wellFormedArguments(text: string): Record<string, unknown> {
  try {
    const value = parseJson(text);
    return isJsonObject(value) ? value : {};
  } catch {
    return {};
  }
}

/** No real call uses no tokens, so zeros are a server that does not count. */
export function reported(usage: TokenUsage | undefined): TokenUsage | undefined {
  return usage && usage.inputTokens + usage.outputTokens > 0 ? usage : undefined;
}
