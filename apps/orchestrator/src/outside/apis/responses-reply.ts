import { vendorError } from '@belay/http';
import { callIdOf, replyIdOf } from '../ids.ts';
import type { Api, Fields, Opening, ReplyWriter, Send, Shown } from './api.ts';
import { argumentsOf } from './openai-fields.ts';

const textPart = (text: string) => ({ type: 'output_text', text, annotations: [], logprobs: [] });

const messageOf = (opening: Opening, content: object[], status = 'completed') => ({
  type: 'message',
  id: replyIdOf('msg_', opening),
  role: 'assistant',
  status,
  content,
});

const callsOf = ({ runId }: Opening, { calls }: Shown) =>
  calls.map((call) => ({
    type: 'function_call',
    id: callIdOf('fc', runId, call.ref),
    call_id: callIdOf('call', runId, call.ref),
    name: call.tool,
    arguments: argumentsOf(call),
    status: 'completed',
  }));

function endingOf({ finish, usage }: Shown) {
  const reason = { complete: undefined, cut: 'max_output_tokens', refused: 'content_filter' }[
    finish
  ];
  return {
    status: reason ? 'incomplete' : 'completed',
    incomplete_details: reason ? { reason } : null,
    usage: {
      input_tokens: usage.inputTokens,
      input_tokens_details: { cached_tokens: usage.cachedInputTokens },
      output_tokens: usage.outputTokens,
      output_tokens_details: { reasoning_tokens: usage.reasoningTokens },
      total_tokens: usage.inputTokens + usage.outputTokens,
    },
  };
}

/** A response repeats its request's settings. */
const ECHOED = {
  instructions: null,
  max_output_tokens: null,
  metadata: {},
  parallel_tool_calls: true,
  previous_response_id: null,
  temperature: null,
  text: { format: { type: 'text' } },
  tool_choice: 'auto',
  tools: [],
  top_p: null,
};

function responseOf(opening: Opening, output: object[], reply?: Shown): object {
  const { createdAt, model, body } = opening;
  return {
    id: replyIdOf('resp_', opening),
    object: 'response',
    created_at: createdAt,
    model,
    ...(reply ? endingOf(reply) : { status: 'in_progress', incomplete_details: null, usage: null }),
    error: null,
    output,
    ...Object.fromEntries(
      Object.entries(ECHOED).map(([name, usual]) => [name, body[name] ?? usual]),
    ),
  };
}

/** Items may be open side by side, so one message holds all of a reply's text. */
function writer(opening: Opening, sendData: Send): ReplyWriter {
  const output: object[] = [];
  let number = 0;
  let message: { item_id: string; output_index: number; content_index: 0 } | undefined;
  let summary:
    { at: { item_id: string; output_index: number; summary_index: 0 }; text: string } | undefined;
  const send = (type: string, fields: object): void =>
    sendData({ type, sequence_number: number++, ...fields });
  function open(item: Fields): { item_id: string; output_index: number } {
    const index = output.push(item) - 1;
    send('response.output_item.added', { output_index: index, item });
    return { item_id: String(item.id), output_index: index };
  }
  function close({ output_index }: { output_index: number }, item: object): void {
    output[output_index] = item;
    send('response.output_item.done', { output_index, item });
  }

  /** Without a `block`, its model failed before that was whole. */
  function closeSummary(block?: Fields): void {
    if (!summary) return block && close(open(block), block);
    const { at, text } = summary;
    const part = { type: 'summary_text', text };
    send('response.reasoning_summary_text.done', { ...at, text });
    send('response.reasoning_summary_part.done', { ...at, part });
    close(at, block ?? { type: 'reasoning', id: at.item_id, summary: [part] });
    summary = undefined;
  }

  return {
    begin() {
      for (const type of ['response.created', 'response.in_progress'])
        send(type, { response: responseOf(opening, []) });
    },
    thinking(delta, id) {
      if (!summary) {
        const at = { ...open({ type: 'reasoning', id, summary: [] }), summary_index: 0 as const };
        send('response.reasoning_summary_part.added', {
          ...at,
          part: { type: 'summary_text', text: '' },
        });
        summary = { at, text: '' };
      }
      summary.text += delta;
      send('response.reasoning_summary_text.delta', { ...summary.at, delta });
    },
    thought(block) {
      if (summary?.at.item_id !== block.id) closeSummary();
      const parts = (block.summary ?? []) as { text: string }[];
      if (!summary) for (const { text } of parts) this.thinking(text, String(block.id));
      closeSummary(block);
    },
    text(delta) {
      closeSummary();
      if (!message) {
        message = { ...open(messageOf(opening, [], 'in_progress')), content_index: 0 };
        send('response.content_part.added', { ...message, part: textPart('') });
      }
      send('response.output_text.delta', { ...message, delta, logprobs: [] });
    },
    end(reply) {
      closeSummary();
      if (message) {
        const part = textPart(reply.text);
        send('response.output_text.done', { ...message, text: reply.text, logprobs: [] });
        send('response.content_part.done', { ...message, part });
        close(message, messageOf(opening, [part]));
      }
      for (const call of callsOf(opening, reply)) {
        const at = open({ ...call, arguments: '', status: 'in_progress' });
        send('response.function_call_arguments.delta', { ...at, delta: call.arguments });
        send('response.function_call_arguments.done', {
          ...at,
          name: call.name,
          arguments: call.arguments,
        });
        close(at, call);
      }
      const type = reply.finish === 'complete' ? 'response.completed' : 'response.incomplete';
      send(type, { response: responseOf(opening, output, reply) });
    },
    fail(failure) {
      // The API's reference has these fields at the top, and its servers send them under `error`.
      const { error } = vendorError('openai', failure);
      send('error', { code: error.code, message: error.message, param: error.param, error });
    },
  };
}

export const RESPONSES: Api = {
  name: 'responses',
  vendor: 'openai',
  writer,
  whole(opening, reply) {
    const { text, thoughts, calls, finish } = reply;
    const part = finish === 'refused' ? { type: 'refusal', refusal: text } : textPart(text);
    const said = text || calls.length === 0 ? [messageOf(opening, [part])] : [];
    return responseOf(opening, [...thoughts, ...said, ...callsOf(opening, reply)], reply);
  },
};
