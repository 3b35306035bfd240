import { Durable, systemClock } from '@belay/durable';
import { SqliteFile, SqliteStore, Store } from '@belay/store';
import { createLog } from '@belay/telemetry';
import { Breakers } from './breakers.ts';

const settings = { failures: 1, cooldownSeconds: 300, noCreditCooldownSeconds: 300 };

let now, store, durables;
beforeEach(() => {
  [now, store, durables] = [1e6, new Store(new SqliteStore(new SqliteFile(':memory:'))), []];
});
afterEach(() => Promise.all(durables.map((durable) => durable.stop())));

function replica() {
  const clock = { ...systemClock, now: () => now };
  const log = createLog('test', 'silent');
  durables.push(new Durable({ store, clock, log, send: async () => undefined, sweepEveryMs: 1e6 }));
  return new Breakers(durables.at(-1));
}
const open = async (breakers) =>
  breakers.failed(await breakers.admit('m', settings), { detail: '503' });

async function readAhead(breakers) {
  breakers.readAhead('m');
  // It shares the batch of that read.
  await breakers.stanceOf('m');
}

it('keeps a call out though the cached breaker expires between its read and its admission', async () => {
  const breakers = replica();
  await open(breakers);
  now += 29_995;
  await readAhead(breakers);
  now += 10;
  expect([breakers.lastKnown('m'), await breakers.admit('m', settings)]).toEqual([
    undefined,
    undefined,
  ]);
});

it('heeds what its own replica has learnt since that read', async () => {
  const breakers = replica();
  await readAhead(breakers);
  await open(breakers);
  expect(await breakers.admit('m', settings)).toBeUndefined();
});

it('reads again after a slow claim, and so hears from other replicas', async () => {
  const breakers = replica();
  await readAhead(breakers);
  await open(replica());
  now += 100;
  expect(await breakers.admit('m', settings)).toBeUndefined();
});
