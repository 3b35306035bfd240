import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Belay, defineWorkflow } from 'belay';

// A bank that takes the order now, and reports when the money has arrived.
const bank = createServer(({ headers }, response) => {
  response.writeHead(202, { 'Belay-Later': '86400' }).end();
  const token = String(headers['belay-call-token']);
  setTimeout(() => void belay.finishCall(token, { result: 'The money has arrived.' }), 100);
});
await once(bank.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${(bank.address() as AddressInfo).port}/transfers`;

const inputSchema = { type: 'object', properties: { euros: { type: 'number' } } };
const httpTools = { bank: { url, operationId: 'transfer', inputSchema } };
const belay = new Belay({ config: { httpTools } });

const payout = defineWorkflow({ name: 'payout', http: ['bank'] }, async (flow, euros) =>
  flow.tool('bank.transfer', { euros }),
);
console.log((await belay.run(payout, 700)).output);
await belay.close();
bank.close();
