import { vendorError } from '@belay/http';
import { callIdOf, replyIdOf } from '../ids.ts';
import type { Api, Opening, ReplyWriter, Send, Shown } from './api.ts';

const headOf = (opening: Opening) => ({
  id: replyIdOf('msg_', opening),
  type: 'message',
  role: 'assistant',
  model: opening.model,
});

const usesOf = ({ runId }: Opening, { calls }: Shown) =>
  calls.map(({ ref, tool: name, arguments: input }) => ({
    type: 'tool_use',
    id: callIdOf('toolu', runId, ref),
    name,
    input,
  }));

const endingOf = ({ calls, finish }: Shown) => ({
  stop_reason:
    calls.length > 0
      ? 'tool_use'
      : { complete: 'end_turn', cut: 'max_tokens', refused: 'refusal' }[finish],
  stop_sequence: null,
});

/** Its count of the input leaves out what the cache read or wrote. */
const usageOf = ({ usage }: Shown) => ({
  input_tokens: usage.inputTokens - usage.cachedInputTokens - usage.cacheWriteTokens,
  cache_read_input_tokens: usage.cachedInputTokens,
  cache_creation_input_tokens: usage.cacheWriteTokens,
  output_tokens: usage.outputTokens,
});

/** One block is open at a time. */
function writer(opening: Opening, send: Send): ReplyWriter {
  let index = -1;
  let open: unknown;
  let thought = 0;
  const add = (delta: object): void => send({ type: 'content_block_delta', index, delta });
  function stop(): void {
    if (open) send({ type: 'content_block_stop', index });
    [open, thought] = [undefined, 0];
  }
  function start(block: Record<string, unknown>): void {
    stop();
    open = block.type;
    send({ type: 'content_block_start', index: ++index, content_block: block });
  }

  return {
    begin() {
      const usage = { input_tokens: 0, output_tokens: 0 };
      const message = {
        ...headOf(opening),
        content: [],
        stop_reason: null,
        stop_sequence: null,
        usage,
      };
      send({ type: 'message_start', message });
    },
    thinking(thinking) {
      if (open !== 'thinking') start({ type: 'thinking', thinking: '', signature: '' });
      thought += thinking.length;
      if (thinking) add({ type: 'thinking_delta', thinking });
    },
    thought(block) {
      if (block.type === 'thinking') {
        this.thinking(String(block.thinking).slice(thought));
        add({ type: 'signature_delta', signature: block.signature });
      } else start(block);
      stop();
    },
    text(text) {
      if (open !== 'text') start({ type: 'text', text: '' });
      add({ type: 'text_delta', text });
    },
    end(reply) {
      for (const use of usesOf(opening, reply)) {
        start({ ...use, input: {} });
        add({ type: 'input_json_delta', partial_json: JSON.stringify(use.input) });
      }
      stop();
      send({ type: 'message_delta', delta: endingOf(reply), usage: usageOf(reply) });
      send({ type: 'message_stop' });
    },
    fail: (failure) => send(vendorError('anthropic', failure)),
  };
}

export const MESSAGES: Api = {
  name: 'messages',
  vendor: 'anthropic',
  writer,
  whole(opening, reply) {
    const { thoughts, text } = reply;
    const content = [
      ...thoughts,
      ...(text ? [{ type: 'text', text }] : []),
      ...usesOf(opening, reply),
    ];
    return { ...headOf(opening), content, ...endingOf(reply), usage: usageOf(reply) };
  },
};
