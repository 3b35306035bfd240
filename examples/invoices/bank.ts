import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

/** Like most payment APIs, it pays once for each `Idempotency-Key`. It would pay an invoice twice under two keys. */
export async function openBank() {
  const payments = new Map<unknown, { invoice: string; euros: number }>();
  const server = createServer((request, response) => {
    const key = request.headers['idempotency-key'];
    json(request).then(
      (payment) => {
        if (!payments.has(key)) payments.set(key, payment as { invoice: string; euros: number });
        response.setHeader('content-type', 'application/json');
        response.end(JSON.stringify({ paid: payments.get(key)?.euros }));
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, payments };
}
