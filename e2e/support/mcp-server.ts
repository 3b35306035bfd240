import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { ROOT } from './processes.ts';
import { REFUND } from './tenant.ts';

export const MCP_TOKEN = 'mcp-secret-0123456789';
export const EVERYTHING = `${ROOT}node_modules/@modelcontextprotocol/server-everything/dist/index.js`;
export const ODD_NAMES = ['a.b', 'a_b', 'a b', 'a+b', 'x'.repeat(100), 'y'.repeat(200)];

const COUNT = 25;
const PAGE = 4;
const plain = (name) => ({ name, inputSchema: { type: 'object' } });
export const text = (said) => ({ content: [{ type: 'text', text: said }] });

/** MCP servers over HTTP that a test can change, restart and break. Each test takes its own. */
export async function startMcpServers() {
  const all = Array.from({ length: COUNT }, (_, i) => ({
    name: `shop${i}`,
    tools: [REFUND, ...['look', 'private', ...ODD_NAMES].map(plain)],
    session: randomUUID(),
    calls: [],
    /** Gives a result, an `error`, or an HTTP `status`. */
    onCall: ({ name }) => text(`did ${name}`),
    onRequest: () => undefined,
  }));

  const hinted = all.at(-1);
  hinted.tools.push({ ...plain('ask'), annotations: { readOnlyHint: true } });

  async function answerOf(server, { method, params }) {
    if (method === 'initialize') {
      const serverInfo = { name: 'shop', version: '1' };
      return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
    }
    if (method === 'tools/call') return (server.calls.push(params), server.onCall(params));
    const [from, to] = [Number(params?.cursor ?? 0), Number(params?.cursor ?? 0) + PAGE];
    const nextCursor = to < server.tools.length ? String(to) : undefined;
    return { tools: server.tools.slice(from, to), nextCursor };
  }

  const http = createServer(async (request, response) => {
    const [server, { headers }] = [all[request.url.slice(1)], request];
    if (request.method !== 'POST') return response.writeHead(405).end();
    const message = await json(request);
    const isKnown = headers.authorization === `Bearer ${MCP_TOKEN}` && headers['x-shop'] === 'a';
    const refusal = (await server.onRequest(message)) ?? (isKnown ? undefined : 401);
    if (refusal === 'drop') return request.socket.resetAndDestroy();
    if (refusal) return response.writeHead(refusal).end(`No, ${headers.authorization}`);
    if (message.method !== 'initialize' && headers['mcp-session-id'] !== server.session)
      return response.writeHead(404).end();
    if (message.id === undefined) return response.writeHead(202).end();
    const { status = 200, error, ...result } = await answerOf(server, message);
    return response
      .writeHead(status, { 'content-type': 'application/json', 'mcp-session-id': server.session })
      .end(JSON.stringify({ jsonrpc: '2.0', id: message.id, ...(error ? { error } : { result }) }));
  });
  http.keepAliveTimeout = 0;
  await once(http.listen(0, '127.0.0.1'), 'listening');

  const settingsOf = (i) => ({
    url: `http://127.0.0.1:${http.address().port}/${i}`,
    bearerTokenEnv: 'TEST_MCP_TOKEN',
    headers: { 'x-shop': 'a' },
    tools: ['refund', 'look', 'a*', 'x*', 'y*'],
    idempotent: ['look'],
  });
  // The first is for tests that only name one.
  let taken = 1;
  return {
    config: {
      ...Object.fromEntries(all.map(({ name }, i) => [name, settingsOf(i)])),
      theirs: { ...settingsOf(0), tenants: ['somebody-else'] },
    },
    hinted,
    take() {
      if (all[taken] === hinted) throw new Error('Every MCP server is taken. Raise COUNT.');
      return all[taken++];
    },
    stop() {
      http.closeAllConnections();
      http.close();
    },
  };
}
