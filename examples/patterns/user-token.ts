import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Belay, defineWorkflow, verifyRequest } from 'belay';

const secret = (process.env.TOKENS_SECRET = `whsec_${randomBytes(32).toString('base64')}`);

// Your endpoint for tokens, and a calendar that quotes the token that it gets.
const server = createServer(async (request, response) => {
  const { method, url, headers } = request;
  if (url !== '/tokens') return response.end(`Booked with ${headers.authorization}`);
  const body = await text(request);
  const isBelay = await verifyRequest({ method, url, headers, body }, secret).catch(() => false);
  if (!isBelay) return response.writeHead(401).end();
  // A real one reads this user's token from its vault, and refreshes it if it is stale.
  const { user } = JSON.parse(body);
  return response.end(JSON.stringify({ access_token: `token-of-${user}` }));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

const userToken = { url: `${origin}/tokens`, secretEnv: 'TOKENS_SECRET' };
const httpTools = { calendar: { url: `${origin}/meetings`, operationId: 'book', userToken } };
const belay = new Belay({ config: { httpTools } });

const meeting = defineWorkflow({ name: 'meeting', http: ['calendar'] }, async (flow) =>
  flow.tool('calendar.book', {}),
);
console.log((await belay.run(meeting, null, { user: 'ana' })).output);
await belay.close();
server.close();
