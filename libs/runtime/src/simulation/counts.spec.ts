import 'reflect-metadata';
import { countRun } from './counts.ts';

// A change that raises one of these makes every run slower. `npm run counts` shows them all.

const sum = (tally) => Object.values(tally).reduce((all, one) => all + one);

it('takes so many messages, writes and waits for the short run', async () => {
  expect(await countRun('short')).toMatchObject({
    messages: { ledger: 2, models: 3, tools: 2, runs: 5, traces: 1, listings: 1, results: 1 },
    writes: { runs: 6, ledgers: 2, model_calls: 3, tool_calls: 4, spans: 1, run_index: 1 },
    writesInSeries: 14,
    tripsInSeries: 11,
  });
});

it('sends no part of the long run twice to a service, and stores no copy of its transcript', async () => {
  const { messages, bytesSent, bytesStored, content } = await countRun('long');
  expect([sum(messages), messages.ledger, bytesStored.blobs]).toEqual([67, 2, undefined]);
  expect(bytesSent.models / content).toBeLessThan(1.5);
  expect(sum(bytesStored) / content).toBeLessThan(3.5);
});
