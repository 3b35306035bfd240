import 'reflect-metadata';
import { Durable, systemClock } from '@belay/durable';
import { SqliteFile, SqliteStore, Store } from '@belay/store';
import { createLog } from '@belay/telemetry';
import { RunIndex } from './run-index.ts';

/** The minutes of a day at which an entry that hears nothing more asks its run for news. */
async function inquiriesOf(status) {
  const [minutes, store] = [[], new Store(new SqliteStore(new SqliteFile(':memory:')))];
  let minute = 0;
  const durable = new Durable({
    store,
    clock: { ...systemClock, now: () => minute * 60_000 },
    log: createLog('test', 'silent'),
    send: async (messages) => messages.forEach(() => minutes.push(minute)),
    sweepEveryMs: 1e6,
  });
  const index = new RunIndex(durable, { webhooks: new Map() });
  const run = {
    id: 'r',
    agent: 'a',
    user: null,
    labels: {},
    status,
    createdAt: new Date(0).toISOString(),
  };
  await index.note([{ tenant: 't', body: { revision: 1, run } }]);
  for (; minutes.length < 5 && minute < 1440; minute++) await index.host.sweeper.sweep();
  await durable.stop();
  await store.close();
  return minutes;
}

it.each([
  ['running', [1, 5, 10, 15, 20]],
  ['waiting', [1, 5, 25, 125, 485]],
])('asks soon about a young run that is %s, in case its end was lost', async (status, minutes) => {
  expect(await inquiriesOf(status)).toEqual(minutes);
});
