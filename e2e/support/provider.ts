import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export const PROVIDER_KEY = 'sk-provider-secret-0123456789';
/** Every token costs a tenth of a cent. */
const PRICE = { inputPerMillion: '1000', outputPerMillion: '1000' };

function chatCompletion({
  text = null,
  calls,
  finish,
  usage = { prompt_tokens: 10, completion_tokens: 10 },
}) {
  const tool_calls = calls?.map(([name, args], i) => ({
    id: `vendor.id:${i}`,
    type: 'function',
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  const finish_reason = finish ?? (calls ? 'tool_calls' : 'stop');
  return {
    choices: [{ message: { role: 'assistant', content: text, tool_calls }, finish_reason }],
    usage,
  };
}

function anthropicMessage({
  text,
  calls = [],
  finish,
  usage = { input_tokens: 10, output_tokens: 10 },
}) {
  const uses = calls.map(([name, input], i) => ({
    type: 'tool_use',
    id: `toolu_${i}`,
    name,
    input,
  }));
  const stop_reason = finish ?? (uses.length > 0 ? 'tool_use' : 'end_turn');
  return {
    type: 'message',
    content: [...(text ? [{ type: 'text', text }] : []), ...uses],
    stop_reason,
    usage,
  };
}

/**
 * A model server for both wire formats. Each test takes models of its own, so no breaker carries
 * over. A script answers `{text, calls, finish, usage}`, `{status, body}` or `{cut: true}`.
 */
export async function startProvider() {
  const taken = new Map();
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const { script, requests } = taken.get(body.model);
    const results = body.messages
      .filter(({ role }) => role === 'tool')
      .map(({ content }) => content);
    const seen = { ...body, results, headers: request.headers, path: request.url, isClosed: false };
    response.on('close', () => (seen.isClosed = true));
    const reply = await script({ ...seen, count: requests.push(seen) });
    if (reply.cut) return request.socket.destroy();
    const format = request.url === '/v1/messages' ? anthropicMessage : chatCompletion;
    response.writeHead(reply.status ?? 200, { 'content-type': 'application/json' });
    response.end(
      JSON.stringify(
        reply.status ? (reply.body ?? { error: { message: 'Down.' } }) : format(reply),
      ),
    );
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 1024 }), 'listening');

  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  const keyed = { baseUrl, price: PRICE, apiKeyEnv: 'TEST_PROVIDER_KEY' };
  const kinds = {
    plain: [100, { provider: 'openai-compatible', baseUrl, price: PRICE }],
    openai: [4, { provider: 'openai', ...keyed }],
    anthropic: [4, { provider: 'anthropic', ...keyed }],
    impatient: [2, { provider: 'openai-compatible', baseUrl, price: PRICE, timeoutSeconds: 0.5 }],
    unpriced: [2, { provider: 'openai-compatible', baseUrl }],
  };
  const models = { echo: { provider: 'scripted' } };
  for (const [kind, [count, settings]] of Object.entries(kinds)) {
    for (let i = 0; i < count; i++) models[`${kind}-${i}`] = { ...settings, model: `${kind}-${i}` };
  }

  return {
    models,
    take(script, kind = 'plain') {
      const name = Object.keys(models).find((one) => one.startsWith(kind) && !taken.has(one));
      if (!name) throw new Error(`Add more ${kind} models.`);
      taken.set(name, { script, requests: [] });
      return { name, requests: taken.get(name).requests };
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}

export const says = (text) => () => ({ text });
export const hangs = () => new Promise(() => undefined);
export const callsThenDone =
  (...calls) =>
  ({ results }) =>
    results.length > 0 ? { text: 'done' } : { calls };
