import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startTestBelay } from 'belay/testing';
import { support } from './agent.mjs';

/** The real runtime, with a model that asks for one refund and then answers. */
async function askingFor(t, amount) {
  const call = { tool: 'refund', arguments: { orderId: 'A-1', amount } };
  const belay = await startTestBelay({ model: [{ calls: [call] }, 'Done.'] });
  t.after(() => belay.close());
  return belay;
}

test('a small refund is paid at once', async (t) => {
  const belay = await askingFor(t, 25);
  const { toolCalls } = await belay.run(support, 'Refund me.');
  assert.equal(toolCalls[0].result, 'Refunded 25 euros for A-1.');
});

test('a large refund is not paid when a person rejects it', async (t) => {
  const belay = await askingFor(t, 900);
  const run = await belay.start(support, 'Refund me.');
  await belay.reject(run, 'The order was delivered.');
  const { toolCalls } = await belay.result(run);
  assert.equal(toolCalls[0].status, 'failed');
});
