import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { BelayError } from '@belay/messages';
import { SqliteFile, SqliteStore, Store } from '@belay/store';
import { createLog } from '@belay/telemetry';
import { Backlog, commandTo, Courier, HeldUp, Parked, ParkedError } from './index.ts';

const log = createLog('test', 'silent');
let store, now;
beforeEach(() => ([store, now] = [new Store(new SqliteStore(new SqliteFile(':memory:'))), 0]));

async function until(isTrue) {
  while (!(await isTrue())) await setImmediate();
}

/** One process, whose bus hands each send to its handler as one batch. */
async function replica(topic, handler) {
  const parked = new Parked(store, () => now, log);
  const backlog = new Backlog(store, { now: () => now, token: randomUUID }, log);
  const bus = {
    consume: async (_topic, take) => {
      bus.send = (records) => take(records.map((record) => ({ ...record, origin: randomUUID() })));
      return { stop: async () => undefined };
    },
  };
  const courier = new Courier(bus, store.blobs, log, { parked, backlog });
  const consumer = await courier.consume(topic, handler);
  const isEmpty = async () => (await backlog.counts()).length === 0;
  return { courier, bus, backlog, parked, consumer, isEmpty };
}

const finished = (tenant, id, size = 1) =>
  commandTo(
    'runs',
    { tenant },
    {
      type: 'model.finished',
      id,
      runId: id,
      attempts: [],
      charge: null,
      activeMs: 0,
      outcome: { kind: 'interrupted', said: 'x'.repeat(size) },
    },
  );
const idsOf = (batch) => batch.map(({ body }) => body.id);

it("hands over large messages singly, after another tenant's that came behind them", async () => {
  const batches = [];
  const { courier, isEmpty } = await replica(
    'runs',
    async (batch) => (batches.push(idsOf(batch)), []),
  );
  await courier.send([finished('a', 'a1', 4e5), finished('a', 'a2', 4e5), finished('b', 'b1')]);
  await until(isEmpty);
  expect(batches).toEqual([['b1'], ['a1'], ['a2']]);
});

it('tries a parked lane again within a minute, though the clock jumped during its last try', async () => {
  let tries = 0;
  const { courier, backlog, isEmpty } = await replica('runs', async (batch) => {
    if (++tries === 2) now += 3_600_000;
    if (tries <= 2) throw new HeldUp(batch);
    return [];
  });
  const dueAtOf = async () => (await store.table('lanes').due(Number.MAX_SAFE_INTEGER, 1))[0].dueAt;
  await courier.send([finished('a', 'call')]);
  now = 5000;
  await backlog.sweep();
  await until(async () => tries === 2 && (await dueAtOf()) >= now + 60_000);
  expect(await dueAtOf()).toBe(now + 60_000);
  now += 60_000;
  await until(async () => (await backlog.sweep(), isEmpty()));
});

describe('a message that yields to another', () => {
  const real = finished('a', 'call');
  const lapse = { ...finished('a', 'call', 2), id: 'lapsed', yieldsTo: real.id };
  const saidIn = (batch) => batch.map(({ body }) => body.outcome.said);

  it('is handled if no such message waits', async () => {
    const seen = [];
    const { courier, isEmpty } = await replica(
      'runs',
      async (batch) => (seen.push(...saidIn(batch)), []),
    );
    await courier.send([lapse]);
    await until(isEmpty);
    expect(seen).toEqual(['xx']);
  });

  it('is dropped if that one goes to the slow lane from the same batch', async () => {
    const seen = [];
    const { courier, isEmpty } = await replica('runs', async (batch) => {
      if (batch[0].mayDefer) return batch.map((message) => ({ message, isDeferred: true }));
      return (seen.push(...saidIn(batch)), []);
    });
    await courier.send([real, lapse]);
    await until(isEmpty);
    expect(seen).toEqual(['x']);
  });

  it('is dropped while that one is parked', async () => {
    const seen = [];
    const { courier, backlog } = await replica('runs', async (batch) => {
      if (seen.push(...saidIn(batch)) === 1) throw new HeldUp(batch);
      return [];
    });
    await courier.send([real]);
    await courier.send([lapse]);
    await until(async () => !(await backlog.has({ tenant: 'a', topic: 'runs', name: 'slow' })));
    expect([seen, await backlog.holds('a', real.id)]).toEqual([['x'], true]);
  });
});

it('bounds a batch by its size', async () => {
  const sizes = [];
  const { courier } = await replica('runs', async (batch) => (sizes.push(batch.length), []));
  await courier.send(Array.from({ length: 40 }, (_, i) => finished('a', `a${i}`, 250_000)));
  expect(sizes).toEqual([16, 16, 8]);
});

it.each([
  ['a fault of Belay', () => new TypeError('a bug'), [['topic', 1]]],
  ['a parked record that it read', () => new ParkedError({ kind: 'runs', recordId: 'bad' }), []],
  ['a parked record that it names', (message) => new HeldUp([message]), []],
])(
  'parks the one message that meets %s, until it can be handled',
  async (_what, faultOf, listed) => {
    const handled = new Set();
    let isMended = false;
    const { courier, backlog, parked, isEmpty } = await replica('runs', async (batch) => {
      const bad = !isMended && batch.find(({ body }) => body.id === 'bad');
      if (bad) throw faultOf(bad);
      idsOf(batch).forEach((id) => handled.add(id));
      return [];
    });
    await courier.send(['a', 'bad', 'b', 'c'].map((id) => finished('t', id)));
    expect([[...handled], await parked.counts(), await isEmpty()]).toEqual([
      ['a', 'b', 'c'],
      listed,
      false,
    ]);

    [isMended, now] = [true, 60_000];
    await backlog.sweep();
    await until(async () => (await isEmpty()) && (await parked.counts()).length === 0);
    expect(handled.has('bad')).toBe(true);
  },
);

it('parks nothing in an outage', async () => {
  const outage = new BelayError('unavailable', 'Down.');
  const { courier, isEmpty } = await replica('runs', () => Promise.reject(outage));
  await expect(courier.send([finished('t', 'a')])).rejects.toBe(outage);
  expect(await isEmpty()).toBe(true);
});

it("keeps a tenant's tasks in order behind a deferred one, also when its replica dies", async () => {
  const task = (tenant, id) => ({
    topic: 'tasks',
    headers: {},
    value: JSON.stringify({ tenant, id, agent: 'a', input: 1 }),
  });
  const started = [];
  const start = async (batch) => (started.push(...idsOf(batch)), []);
  let isStuck = false;
  const dying = await replica('tasks', async (batch) => {
    if (!batch[0].mayDefer) return new Promise(() => (isStuck = true));
    return batch[0].body.id === 'a1' ? [{ message: batch[0], isDeferred: true }] : start(batch);
  });
  await dying.bus.send([task('a', 'a1')]);
  await dying.bus.send([task('a', 'a2'), task('b', 'b1'), task('a', 'a3')]);
  await until(() => isStuck);

  const next = await replica('tasks', start);
  await next.backlog.sweep();
  expect(started).toEqual(['b1']);
  now = 60_000;
  await next.backlog.sweep();
  await until(next.isEmpty);
  expect(started).toEqual(['b1', 'a1', 'a2', 'a3']);
});
