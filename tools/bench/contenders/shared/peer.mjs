// What a peer's own program has to supply, and Belay brings along.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fromNpm } from '@belay/servers';
import OpenAI from 'openai';
import { runTool } from '../../workloads.mjs';

/** A `require` for packages that are fetched on first use, and are no part of the workspace. */
export async function requireFor(name, version, ...beside) {
  return createRequire(join(await fromNpm(name, version, {}, beside), 'bench.js'));
}

export const openingOf = ({ instructions, inputOf }, id) => [
  { role: 'system', content: instructions },
  { role: 'user', content: inputOf(id) },
];

/** Cheaper than the SDK's own helper, which a peer need not use. This model sends a call in one piece. */
async function gathered(stream) {
  const message = { role: 'assistant', content: '' };
  for await (const { choices } of stream) {
    message.content += choices[0]?.delta.content ?? '';
    message.tool_calls ??= choices[0]?.delta.tool_calls;
  }
  return message;
}

/** Gives the two steps. Each takes the conversation, and gives its next message. */
export function stepsFor(baseURL, workload) {
  const { completions } = new OpenAI({ baseURL, apiKey: 'none', maxRetries: 0 }).chat;
  const tools = workload.tools.map(({ name, description, inputSchema: parameters }) => ({
    type: 'function',
    function: { name, description, parameters },
  }));
  return {
    async think(messages) {
      const request = { model: 'refund', messages, tools };
      return workload.pieces
        ? gathered(await completions.create({ ...request, stream: true }))
        : (await completions.create(request)).choices[0].message;
    },
    async act(messages) {
      const [{ id, function: called }] = messages.at(-1).tool_calls;
      const result = runTool(workload, called.name, JSON.parse(called.arguments));
      return { role: 'tool', tool_call_id: id, content: JSON.stringify(result) };
    },
  };
}

export async function converse(messages, { think, act }) {
  for (; ; messages.push(await act(messages))) {
    messages.push(await think(messages));
    const { content, tool_calls: calls } = messages.at(-1);
    if (!calls) return JSON.parse(content);
  }
}
