import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Belay, defineWorkflow, verifyRequest } from 'belay';

const secret = (process.env.SHOP_SECRET = `whsec_${randomBytes(32).toString('base64')}`);

// Your API, which runs no worker.
const shop = createServer(async (request, response) => {
  const { method, url, headers } = request;
  const body = await text(request);
  const call = await verifyRequest({ method, url, headers, body }, secret).catch(() => undefined);
  if (call) response.end(`${call.user} sent ${body} to ${url}`);
  else response.writeHead(401).end();
});
await once(shop.listen(0, '127.0.0.1'), 'listening');
const baseUrl = `http://127.0.0.1:${(shop.address() as AddressInfo).port}`;

// As in belay.yaml.
const httpTools = { shop: { openapi: 'shop.json', baseUrl, secretEnv: 'SHOP_SECRET' } };
const belay = new Belay({ config: { httpTools } });

const returns = defineWorkflow({ name: 'returns', http: ['shop'] }, async (flow, id) =>
  flow.tool('shop.refund', { id, amount: 25 }),
);
console.log((await belay.run(returns, 'A7', { user: 'ana' })).output);
await belay.close();
shop.close();
