import { vendorError } from '@belay/http';
import { isJsonObject } from '@belay/messages';
import { callIdOf, replyIdOf } from '../ids.ts';
import type { Api, Opening, Shown } from './api.ts';
import { argumentsOf } from './openai-fields.ts';

const headOf = (opening: Opening, object: string) => ({
  id: replyIdOf('chatcmpl-', opening),
  object,
  created: opening.createdAt,
  model: opening.model,
});

const callsOf = ({ runId }: Opening, { calls }: Shown) =>
  calls.map((call) => ({
    id: callIdOf('call', runId, call.ref),
    type: 'function',
    function: { name: call.tool, arguments: argumentsOf(call) },
  }));

const reasonOf = ({ calls, finish }: Shown): string =>
  calls.length > 0
    ? 'tool_calls'
    : { complete: 'stop', cut: 'length', refused: 'content_filter' }[finish];

const usageOf = ({ usage }: Shown) => ({
  prompt_tokens: usage.inputTokens,
  completion_tokens: usage.outputTokens,
  total_tokens: usage.inputTokens + usage.outputTokens,
  prompt_tokens_details: { cached_tokens: usage.cachedInputTokens },
  completion_tokens_details: { reasoning_tokens: usage.reasoningTokens },
});

export const CHAT: Api = {
  name: 'chat',
  vendor: 'openai',

  whole(opening, reply) {
    const { text, calls, finish, thoughts } = reply;
    const isRefusal = finish === 'refused' && text !== '';
    const message = {
      role: 'assistant',
      content: isRefusal || (!text && calls.length > 0) ? null : text,
      refusal: isRefusal ? text : null,
      tool_calls: calls.length > 0 ? callsOf(opening, reply) : undefined,
      ...thoughts[0],
    };
    const choices = [{ index: 0, message, logprobs: null, finish_reason: reasonOf(reply) }];
    return { ...headOf(opening, 'chat.completion'), choices, usage: usageOf(reply) };
  },

  writer(opening, send) {
    const head = headOf(opening, 'chat.completion.chunk');
    const chunk = (delta: object, reason: string | null = null): void =>
      send({ ...head, choices: [{ index: 0, delta, finish_reason: reason }] });
    let thought = 0;
    return {
      begin: () => chunk({ role: 'assistant', content: '' }),
      thinking(text) {
        thought += text.length;
        chunk({ reasoning_content: text });
      },
      thought({ reasoning_content: whole = '', reasoning_details }) {
        const rest = String(whole).slice(thought) || undefined;
        if (rest ?? reasoning_details) chunk({ reasoning_content: rest, reasoning_details });
        thought = 0;
      },
      text: (content) => chunk({ content }),
      end(reply) {
        callsOf(opening, reply).forEach((call, index) =>
          chunk({ tool_calls: [{ index, ...call }] }),
        );
        chunk({}, reasonOf(reply));
        const { stream_options: options } = opening.body;
        if (isJsonObject(options) && options.include_usage)
          send({ ...head, choices: [], usage: usageOf(reply) });
        send('[DONE]');
      },
      fail: (failure) => send(vendorError('openai', failure)),
    };
  },
};
