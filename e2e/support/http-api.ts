import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { verifyRequest } from '@belay/sdk';
import { freePort } from '@belay/servers';
import { REFUND } from './tenant.ts';

export const API_KEY = 'api-secret-0123456789';
export const SIGNING_SECRET = `whsec_${randomBytes(32).toString('base64')}`;
const CLIENT_SECRET = 'client-secret-0123456789';

const id = { name: 'id', in: 'path', required: true, schema: { type: 'string' } };
const requestBody = { content: { 'application/json': { schema: REFUND.inputSchema } } };
const DOCUMENT = {
  openapi: '3.0.3',
  paths: {
    '/orders/{id}': {
      parameters: [id],
      get: { operationId: 'getOrder', summary: 'Reads an order.' },
      delete: { operationId: 'dropOrder' },
    },
    '/refunds': { post: { operationId: 'refund', requestBody } },
    '/transfers': { post: { operationId: 'transfer', requestBody } },
  },
};

/**
 * An API, the endpoint for users' tokens, and two MCP servers with an authorization server.
 * Each test has a user of its own, by whom its requests are told apart.
 */
export async function startHttpApi(folder) {
  const users = new Map();
  const oauth = { issued: [], valid: new Set() };

  function answerOfMcp({ method, params, id }, onCall) {
    if (id === undefined) return { status: 202 };
    const { protocolVersion } = params ?? {};
    const serverInfo = { name: 'desk', version: '1' };
    const answer = (result) => ({ body: { jsonrpc: '2.0', id, result } });
    if (method === 'initialize') {
      const headers = { 'mcp-session-id': randomUUID() };
      return { ...answer({ protocolVersion, capabilities: { tools: {} }, serverInfo }), headers };
    }
    if (method === 'tools/list') return answer({ tools: [REFUND] });
    if (method !== 'tools/call') return { status: 400 };
    return answer({ content: [{ type: 'text', text: onCall(params) }] });
  }

  /** These need no signature. */
  function answerOfOauth({ url, headers, body }) {
    if (url.startsWith('/.well-known/oauth-protected-resource'))
      return { body: { resource: `${origin}/machine`, authorization_servers: [origin] } };
    if (url.startsWith('/.well-known/')) {
      const endpoints = {
        authorization_endpoint: `${origin}/none`,
        token_endpoint: `${origin}/oauth`,
      };
      return { body: { issuer: origin, ...endpoints, response_types_supported: ['code'] } };
    }
    if (url === '/oauth') {
      if (headers.authorization !== `Basic ${btoa(`belay:${CLIENT_SECRET}`)}`)
        return { status: 401 };
      const token = randomUUID();
      oauth.issued.push(body);
      oauth.valid.add(`Bearer ${token}`);
      return { body: { access_token: token, token_type: 'Bearer' } };
    }
    if (!oauth.valid.has(headers.authorization)) return { status: 401 };
    if (!body) return { status: 405 };
    return answerOfMcp(JSON.parse(body), () => `paid with ${headers.authorization}`);
  }

  async function answerOf(request) {
    const { url, headers, body } = request;
    if (/^\/(\.well-known|oauth|machine)/.test(url)) return answerOfOauth(request);
    const call = await verifyRequest(request, SIGNING_SECRET).catch(() => undefined);
    if (!call) return { status: 401 };
    if (url === '/tokens') {
      const asked = JSON.parse(body);
      const user = users.get(asked.user);
      user.asked.push(asked);
      return user.token ? { body: { access_token: user.token } } : { status: 404 };
    }
    if (url === '/mcp') {
      if (!body) return { status: 405 };
      return answerOfMcp(JSON.parse(body), ({ _meta }) => {
        users.get(_meta['belay/user']).requests.push({ ...request, _meta });
        return `paid with ${headers.authorization}`;
      });
    }
    const user = users.get(call.user);
    user.requests.push({ ...request, call });
    return user.answer({ ...request, call });
  }

  const http = createServer(async (request, response) => {
    const { method, url } = request;
    const answer = await answerOf({
      method,
      url,
      headers: request.headers,
      body: await text(request),
    });
    if (answer === 'drop') return request.socket.resetAndDestroy();
    const { status = 200, headers, body } = answer;
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    return response.end(JSON.stringify(body));
  });
  http.keepAliveTimeout = 0;
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${http.address().port}`;
  writeFileSync(join(folder, 'store.json'), JSON.stringify(DOCUMENT));

  const signed = { secretEnv: 'TEST_SIGNING_SECRET' };
  const userToken = { url: `${origin}/tokens`, ...signed };
  const one = { operationId: 'refund', inputSchema: REFUND.inputSchema, ...signed };
  return {
    environment: {
      TEST_SIGNING_SECRET: SIGNING_SECRET,
      TEST_API_KEY: API_KEY,
      TEST_CLIENT_SECRET: CLIENT_SECRET,
    },
    httpTools: {
      store: {
        openapi: 'store.json',
        baseUrl: `${origin}/v2`,
        tools: ['refund', 'transfer', 'get*'],
        idempotent: ['transfer'],
        bearerTokenEnv: 'TEST_API_KEY',
        sendContext: ['locale'],
        maxAnswerBytes: 10_000,
        maxConcurrent: 100,
        timeoutSeconds: 300,
        ...signed,
      },
      wallet: { url: `${origin}/wallet`, userToken, ...one },
      gone: { url: `http://127.0.0.1:${await freePort()}/`, ...one },
      foreign: { url: origin, tenants: ['somebody-else'] },
    },
    mcpServers: {
      desk: {
        url: `${origin}/mcp`,
        bearerTokenEnv: 'TEST_API_KEY',
        sendContext: true,
        userToken,
        ...signed,
      },
      machine: {
        url: `${origin}/machine`,
        oauth: {
          issuer: origin,
          clientId: 'belay',
          clientSecretEnv: 'TEST_CLIENT_SECRET',
          scope: 'pay',
        },
      },
    },
    oauth,
    /** `answer` gives `{status, headers, body}`, or `drop`. */
    user(answer = () => ({ body: 'paid' }), name = randomUUID()) {
      users.set(name, { name, answer, requests: [], asked: [], token: `tok/${randomUUID()}` });
      return users.get(name);
    },
    stop() {
      http.closeAllConnections();
      http.close();
    },
  };
}
