import type { ModelAnswer, TokenUsage } from '@belay/messages';
import { ProviderFailure } from './provider.ts';

/** The words of all three formats, since gateways pass on those of the vendor behind them. */
const WORDS: Record<ModelAnswer['finish'], string> = {
  complete:
    'stop stop_sequence end_turn eos eos_token complete completed tool_calls tool_call tool_use function_call',
  cut: 'length model_length max_tokens incomplete model_context_window_exceeded schema_enforcement_failed',
  refused:
    'content_filter content_filtered refusal guardrail_intervened sensitive safety recitation blocklist prohibited_content spii',
  paused: 'pause_turn',
};
const FINISH_OF_WORD = new Map(
  Object.entries(WORDS).flatMap(([finish, words]) =>
    words.split(' ').map((word) => [word, finish as ModelAnswer['finish']] as const),
  ),
);
const SERVER_FAULT = /error|abort|timeout|resource/;

/** Throws at an ending that is not known to be good, since the text may be half an answer. */
export function finishOf(
  reason: string | null | undefined,
  usage: TokenUsage | undefined,
): ModelAnswer['finish'] {
  if (!reason) return 'complete';
  // Gemini adds its own reason after a colon.
  const word = /^\w*/.exec(reason.toLowerCase())?.[0] ?? '';
  const finish = FINISH_OF_WORD.get(word);
  if (finish) return finish;
  const kind = SERVER_FAULT.test(word) ? 'lost' : 'unusable';
  throw new ProviderFailure(kind, `The answer ended with "${reason.slice(0, 80)}".`, { usage });
}

/** Why this answer is none, if it says nothing and calls nothing. */
export function whyEmpty({ text, calls, finish }: ModelAnswer, limit: number): string | undefined {
  if (calls.length > 0 || finish === 'refused' || finish === 'paused' || text.trim())
    return undefined;
  return finish === 'cut'
    ? `It used up its ${limit} output tokens before it answered. Raise maxOutputTokens, or lower reasoningEffort.`
    : 'The answer was empty. If the agent has nothing to say, tell it to confirm that it is done.';
}
