// The refund as an agent of one's own, on a plain client of Chat Completions.
import { deepEqual } from 'node:assert/strict';
import { Pool } from 'undici';
import { INSTRUCTIONS, outputOf, TOOLS } from '../refund.mjs';
import { runTool, WORKLOADS } from '../workloads.mjs';

const tools = TOOLS.map(({ name, description, inputSchema: parameters }) => ({
  type: 'function',
  function: { name, description, parameters },
}));

/** Each of these servers sends a call in one piece. */
async function gathered(body, onFirstWord) {
  const message = { role: 'assistant', content: '' };
  let rest = '';
  for await (const chunk of body) {
    const frames = (rest + chunk).split('\n\n');
    rest = frames.pop();
    for (const frame of frames.filter((one) => one.startsWith('data: {'))) {
      const { content, tool_calls: calls } = JSON.parse(frame.slice(6)).choices[0]?.delta ?? {};
      if (content && !message.content) onFirstWord();
      message.content += content ?? '';
      message.tool_calls ??= calls;
    }
  }
  return message;
}

/** Gives what makes one refund, and tells `onAnswer` how long each answer took to begin. */
export function agentOn({ port, path, headers: own }, { stream, inputOf }, onAnswer = () => {}) {
  const pool = new Pool(`http://127.0.0.1:${port}`);
  const headers = { ...own, 'content-type': 'application/json' };
  async function ask(messages) {
    const body = JSON.stringify({ model: 'refund', messages, tools, stream });
    const start = performance.now();
    const begins = () => onAnswer(performance.now() - start);
    const answer = await pool.request({ method: 'POST', path, headers, body });
    if (answer.statusCode !== 200) throw new Error(await answer.body.text());
    if (stream) return gathered(answer.body, begins);
    const { choices } = await answer.body.json();
    begins();
    return choices[0].message;
  }

  return async (id) => {
    const messages = [
      { role: 'system', content: INSTRUCTIONS },
      { role: 'user', content: inputOf(id) },
    ];
    for (;;) {
      const message = await ask(messages);
      const [call] = message.tool_calls ?? [];
      if (!call) return deepEqual(JSON.parse(message.content), outputOf(id));
      const result = runTool(
        WORKLOADS.short,
        call.function.name,
        JSON.parse(call.function.arguments),
      );
      messages.push(message, {
        role: 'tool',
        tool_call_id: call.id,
        content: JSON.stringify(result),
      });
    }
  };
}
