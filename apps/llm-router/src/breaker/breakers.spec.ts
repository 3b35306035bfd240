import { Durable, systemClock } from '@belay/durable';
import { SqliteFile, SqliteStore, Store } from '@belay/store';
import { createLog } from '@belay/telemetry';
import { jest } from '@jest/globals';
import { Breakers } from './breakers.ts';

const settings = { failures: 1, cooldownSeconds: 300, noCreditCooldownSeconds: 300 };

let now, store, durables;
beforeEach(() => {
  [now, store, durables] = [1e6, new Store(new SqliteStore(new SqliteFile(':memory:'))), []];
});
afterEach(() => Promise.all(durables.map((durable) => durable.stop())));

function replica() {
  // Short timers take no real time.
  const after = (ms, task) =>
    ms > 1000 ? () => undefined : systemClock.after(0, () => ((now += ms), task()));
  const clock = { ...systemClock, now: () => now, steady: () => now, after };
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
  now += 29_995 - 250;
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

it('lets one read answer for 250 ms while a model is healthy', async () => {
  const breakers = replica();
  const reads = jest.spyOn(breakers.rows, 'load');
  for (let i = 0; i < 10; i++, now += 50) {
    breakers.readAhead('m');
    await breakers.admit('m', settings);
  }
  expect(reads).toHaveBeenCalledTimes(2);
});

it.each([
  ['opened it', { detail: '503' }, 1],
  ['paused it', { detail: '429', retryAfterMs: 5000 }, 9],
])(
  'keeps out the call that follows one that has %s on another replica',
  async (_how, failure, failures) => {
    const [here, there] = [replica(), replica()];
    expect(await here.admit('m', settings)).toBeDefined();
    await there.failed(await there.admit('m', { ...settings, failures }), failure);
    expect(await here.admit('m', settings)).toBeUndefined();
  },
);

it('holds back a call that fails just after the one that opened it', async () => {
  const [here, there] = [replica(), replica()];
  const [first, second] = [await there.admit('m', settings), await there.admit('m', settings)];
  await here.admit('m', settings);
  await there.record('m', { type: 'failed', call: first, failure: { detail: '503' } });
  await there.failed(second, { detail: '503' });
  expect(await here.admit('m', settings)).toBeUndefined();
});

it('reads for each call once a model has failed, and again after a slow claim', async () => {
  const [breakers, patient] = [replica(), { ...settings, failures: 3 }];
  await breakers.failed(await breakers.admit('m', patient), { detail: '503' });
  const reads = jest.spyOn(breakers.rows, 'load');
  for (const claimMs of [0, 0, 100]) {
    await readAhead(breakers);
    now += claimMs;
    await breakers.admit('m', patient);
  }
  expect(reads).toHaveBeenCalledTimes(4);
});
