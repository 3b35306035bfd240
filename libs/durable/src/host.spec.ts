import { setImmediate } from 'node:timers/promises';
import { BelayError } from '@belay/messages';
import { jest } from '@jest/globals';
import { SqliteFile, SqliteStore, Store } from '@belay/store';
import { createLog } from '@belay/telemetry';
import { Durable, JournalStorage, NOTHING_STORED, RowStorage, systemClock } from './index.ts';

/** Adds numbers up to 100, and owes its total. */
const counter = {
  name: 'counters',
  format: 1,
  decide(total = 0, { type, amount }) {
    if (amount < 0) throw new TypeError('a bug');
    if (total + amount > 100) throw new BelayError('conflict', 'Full.');
    return type === 'add' && amount > 0 ? [amount] : [];
  },
  evolve: (total = 0, amount) => total + amount,
  owed: (total) => [{ id: `total ${total}` }],
  dueAt: () => null,
};

const key = { tenant: 't', id: 'c' };
const add = (amount) => ({ type: 'add', amount });
const consume = (host, ...amounts) =>
  host.consume(
    amounts.map((body) => ({ ...key, body })),
    ({ id, body }) => ({ id, input: add(body) }),
  );

let store, now, durables, timers;
beforeEach(() => {
  timers = new Set();
  [store, now, durables] = [new Store(new SqliteStore(new SqliteFile(':memory:'))), 0, []];
});
afterEach(() => Promise.all(durables.map((durable) => durable.stop())));

function after(ms, task) {
  const timer = { ms, task };
  timers.add(timer);
  return () => timers.delete(timer);
}

/** The short ones, and those that they set. */
async function ringTimers(upToMs = 1000) {
  for (let round = 0; round < 6; round++) {
    for (const timer of [...timers]) if (timer.ms <= upToMs && timers.delete(timer)) timer.task();
    for (let turn = 0; turn < 5; turn++) await setImmediate();
  }
}

function replica({ machine = counter, snapshots, log = createLog('test', 'silent') } = {}) {
  const bus = { sent: [], isDown: false };
  const outage = new Error('down');
  async function send(messages) {
    if (bus.isDown || messages.some(({ id }) => id === bus.refuses)) throw outage;
    bus.sent.push(...messages.map(({ id }) => id));
  }
  const clock = { ...systemClock, now: () => now, steady: () => now, after };
  durables.push(new Durable({ store, clock, send, log, sweepEveryMs: 1e6 }));
  const journal = new JournalStorage(store, machine, snapshots);
  return { bus, journal, host: durables.at(-1).host(machine, journal) };
}

it('writes one entry for all that a batch has for a machine', async () => {
  const { host, journal, bus } = replica();
  await consume(host, 1, 2, 3);
  expect([await journal.history(key, 0, 9), bus.sent]).toMatchObject([
    [{ events: [1, 2, 3] }],
    ['total 6'],
  ]);
});

describe('the log', () => {
  const logInto = (lines) => {
    const write = (_fields, line) => lines.push(line);
    return { warn: write, error: write };
  };

  it('gets one line for a failed send, however many machines shared it', async () => {
    const lines = [];
    const { host, bus } = replica({ log: logInto(lines) });
    bus.isDown = true;
    const outcomes = await Promise.all(
      ['a', 'b', 'c'].map((id) => host.submit({ ...key, id }, add(1))),
    );
    await Promise.allSettled(outcomes.map(({ sent }) => sent));
    expect(lines).toEqual(['a send failed, and will be made again']);
  });

  it('gets a failure of the store, unless the process has stopped', async () => {
    const lines = [];
    const { host } = replica({ log: logInto(lines) });
    await store.close();
    await expect(host.submit(key, add(1))).rejects.toMatchObject({ code: 'unavailable' });
    await durables[0].stop();
    await expect(host.submit(key, add(1))).rejects.toMatchObject({ code: 'unavailable' });
    expect(lines).toEqual(['the store failed for counters']);
  });
});

it('decides again when another replica wrote first', async () => {
  const [a, b] = [replica(), replica()];
  await a.host.submit(key, add(10));
  await b.host.submit(key, add(60));
  await expect(a.host.submit(key, add(60))).rejects.toMatchObject({ code: 'conflict' });
  expect((await a.host.submit(key, add(1))).state).toBe(71);
});

it('reads afresh before it trusts a decision that writes nothing', async () => {
  const [a, b] = [replica(), replica()];
  await a.host.submit(key, add(1));
  await b.host.submit(key, add(1));
  expect(await a.host.submit(key, add(0))).toMatchObject({ state: 2, events: [] });
});

it('writes at the first try on a state that it has learnt, and keeps a later one', async () => {
  const [a, b] = [replica(), replica()];
  await a.host.submit(key, add(10));
  const [stored] = await a.journal.refresh([
    { key, base: { version: 0, eventCount: 0, weight: 0 } },
  ]);
  const [commit, load] = ['commit', 'load'].map((name) => jest.spyOn(b.journal, name));
  b.host.learn(key, stored);
  await b.host.submit(key, add(1));
  b.host.learn(key, stored);
  expect((await b.host.submit(key, add(1))).state).toBe(12);
  expect([commit.mock.calls.length, load.mock.calls.length]).toEqual([2, 0]);
});

it('refuses the input that breaks a machine, and serves the rest of the batch', async () => {
  const { host } = replica();
  expect(await consume(host, 1, -1, 2)).toMatchObject([
    { message: { body: -1 }, reason: expect.stringContaining('a bug') },
  ]);
  expect(await host.read(key)).toBe(3);
});

it('sends on redelivery what it could not send, and not again after that', async () => {
  const { host, bus } = replica();
  bus.isDown = true;
  await expect(consume(host, 5)).rejects.toThrow('down');
  bus.isDown = false;
  await consume(host, 0);
  await consume(host, 0);
  expect(bus.sent).toEqual(['total 5']);
});

it("leaves a request's unsent message to any replica's sweeper, which sends it once", async () => {
  const [dying, other] = [replica(), replica()];
  dying.bus.isDown = true;
  await dying.host.submit(key, add(5));
  await other.host.sweeper.sweep();
  expect(other.bus.sent).toEqual([]);
  now = 5000;
  await other.host.sweeper.sweep();
  await other.host.sweeper.sweep();
  expect(other.bus.sent).toEqual(['total 5']);
});

it('sends the others once while one message cannot leave, and that one when it can', async () => {
  const { host, bus } = replica();
  bus.refuses = 'total 1';
  await Promise.all(
    [1, 2, 3].map((amount) => host.submit({ ...key, id: `c${amount}` }, add(amount))),
  );
  for (now of [5000, 8000, 11_000]) await host.sweeper.sweep();
  expect(bus.sent).toEqual(['total 2', 'total 3']);
  bus.refuses = undefined;
  await host.sweeper.sweep();
  expect(bus.sent).toEqual(['total 2', 'total 3', 'total 1']);
});

describe('a sweeper that found no alarm near', () => {
  const ringsAt300 = {
    ...counter,
    dueAt: () => (now < 300 ? 300 : null),
    reply: (_total, { type }) => (type === 'tick' ? [{ id: 'rang' }] : []),
  };
  async function firstRingOf(sweeping, setting) {
    await sweeping.host.sweeper.sweep();
    await consume(setting.host, 1);
    for (; !sweeping.bus.sent.includes('rang') && now < 9000; await sweeping.host.sweeper.sweep())
      now += 100;
    return now;
  }

  it('rings on time one that its own process then sets', async () => {
    const own = replica({ machine: ringsAt300 });
    expect(await firstRingOf(own, own)).toBe(300);
  });

  it("finds a dead replica's when it next asks the store, after 4 s", async () => {
    const [living, dying] = [1, 2].map(() => replica({ machine: ringsAt300 }));
    expect(await firstRingOf(living, dying)).toBe(4000);
  });

  it("rings on time a dead replica's that it has seen ahead", async () => {
    const [living, dying] = [1, 2].map(() => replica({ machine: ringsAt300 }));
    await consume(dying.host, 1);
    const due = jest.spyOn(living.journal.alarms, 'due');
    expect([await firstRingOf(living, dying), due.mock.calls.length]).toEqual([300, 3]);
  });
});

it('loads a long journal from its snapshot', async () => {
  const snapshots = { everyVersions: 10, revive: Number };
  const writer = replica({ snapshots });
  for (let i = 0; i < 23; i++) await writer.host.submit(key, add(1));
  let replayed = 0;
  const machine = { ...counter, evolve: (...args) => (replayed++, counter.evolve(...args)) };
  expect([await replica({ machine, snapshots }).host.read(key), replayed]).toEqual([23, 3]);
});

describe('a machine that cannot be read or decided', () => {
  const other = { ...key, id: 'other' };
  const ticking = { ...counter, dueAt: (_total, at) => at + 1000 };
  const fails = (total) => {
    if (total === 7) throw new TypeError('a bug');
  };
  const FAULTS = {
    'a later format': { writer: { format: 2 } },
    'an evolve that throws': { reader: { evolve: (total = 0, n) => fails(n) ?? total + n } },
    'a dueAt that throws': { reader: { dueAt: (total, at) => fails(total) ?? at + 1000 } },
    'a tick that throws': {
      reader: { decide: (total, input) => fails(total) ?? counter.decide(total, input) },
    },
  };

  it.each(Object.keys(FAULTS))('is parked for %s, and its sweep goes on', async (fault) => {
    const { writer, reader } = FAULTS[fault];
    await replica({ machine: { ...ticking, ...writer } }).host.submit(key, add(7));
    await replica({ machine: ticking }).host.submit(other, add(1));
    const { host, bus, journal } = replica({ machine: { ...ticking, ...reader } });
    const { parked } = durables.at(-1);
    now = 10_000;
    await host.sweeper.sweep();
    await host.sweeper.flush();
    const [listed] = (await parked.list({ limit: 9 })).items;
    expect([bus.sent.slice(-1), listed.recordId, await journal.alarms.due(now, 9)]).toEqual([
      ['total 1'],
      'c',
      [],
    ]);

    const mended = replica({ machine: { ...ticking, ...writer } });
    await parked.retry(listed.id);
    await parked.retryDue(new Map([['counters', (one) => mended.host.tick(one)]]));
    expect([mended.bus.sent, await parked.counts()]).toEqual([['total 7'], []]);
  });

  it('holds up its own messages alone, and is left as it was', async () => {
    const newer = replica({ machine: { ...counter, format: 2 } });
    await newer.host.submit(key, add(7));
    const { host } = replica();
    const batch = [key, other].map((one) => ({ ...one, body: 1 }));
    const { messages } = await host
      .consume(batch, ({ id }) => ({ id, input: add(1) }))
      .catch((error) => error);
    expect([messages, await host.read(other), await newer.host.read(key)]).toEqual([
      [batch[0]],
      1,
      7,
    ]);
    await expect(host.read(key)).rejects.toThrow('is parked');
  });

  it('is parked when the blob of an entry is missing', async () => {
    const large = { ...counter, decide: () => ['x'.repeat(5e6)], evolve: () => 1 };
    await replica({ machine: large }).host.submit(key, add(1));
    await store.blobs.remove([{ tenant: 't', owner: 'counters/c' }]);
    await expect(replica({ machine: large }).host.read(key)).rejects.toThrow('is parked');
  });

  it('is passed over by a query, which still fills its page', async () => {
    const options = { indexes: ['all'], listing: (id) => ({ position: id, keys: { all: 'all' } }) };
    const rowsOf = (format) => new RowStorage(store, { name: 'rows', format }, options);
    for (const [id, format] of Object.entries({ a: 2, b: 1, c: 2, d: 1, e: 1 }))
      await rowsOf(format).put([{ key: { tenant: 't', id }, version: 1, state: id }]);
    const query = { tenant: 't', index: 'all', anyOf: ['all'], limit: 2 };
    await expect(rowsOf(1).find(query)).rejects.toMatchObject({ name: 'RecordFault' });
    const found = await rowsOf(1).findReadable(query);
    expect(found.map(({ state }) => state)).toEqual(['b', 'd']);
  });
});

it('loads large machines a few at a time, and decides for all of them', async () => {
  const machine = {
    ...counter,
    decide: (_total, { amount }) => [amount],
    evolve: (sum = 0, text) => sum + text.length,
  };
  const keys = Array.from({ length: 6 }, (_, i) => ({ ...key, id: `c${i}` }));
  await Promise.all(keys.map((one) => replica({ machine }).host.submit(one, add('x'.repeat(3e6)))));
  const { host, journal } = replica({ machine });
  const first = await journal.load(keys.map((one) => ({ key: one, base: NOTHING_STORED })));
  const outcomes = await Promise.all(keys.map((one) => host.submit(one, add('x'))));
  expect([first.filter(Boolean).length, outcomes.map(({ state }) => state)]).toEqual([
    3,
    Array(6).fill(3e6 + 1),
  ]);
});

it('migrates what older builds have stored, step by step', async () => {
  const scaled = (by) => (entry) => ({ ...entry, events: entry.events.map((one) => one * by) });
  const migrations = { 1: scaled(2), 2: scaled(10) };
  await replica().host.submit(key, add(1));
  await replica({ machine: { ...counter, format: 2, migrations } }).host.submit(key, add(3));
  const { host } = replica({ machine: { ...counter, format: 3, migrations } });
  expect((await host.submit(key, add(4))).state).toBe(20 + 30 + 4);
});

describe('what events report', () => {
  const machine = { ...counter, owed: () => [], project: ({ seq }) => [{ id: `event ${seq}` }] };

  it('is sent by whoever comes next, until it is known to have left', async () => {
    const [a, b, c] = [replica({ machine }), replica({ machine }), replica({ machine })];
    a.bus.isDown = true;
    for (const amount of [1, 2]) await a.host.submit(key, add(amount));
    await consume(b.host, 3);
    await consume(b.host, 4);
    await consume(c.host, 5);
    expect([b.bus.sent, c.bus.sent]).toEqual([
      ['event 1', 'event 2', 'event 3', 'event 4'],
      ['event 4', 'event 5'],
    ]);
  });

  it('does not pile up when each decision is made by another process', async () => {
    const sizes = [];
    for (let i = 0; i < 40; i++) {
      const { host, bus } = replica({ machine });
      await consume(host, 1);
      await host.submit(key, add(0));
      sizes.push(bus.sent.length);
    }
    const { journal } = replica({ machine });
    expect([
      Math.max(...sizes),
      await journal.locate(key, 16),
      await journal.locate(key, 17),
    ]).toEqual([16, 15, 17]);
  });
});

describe('reports that may wait', () => {
  const machine = {
    ...counter,
    owed: () => [],
    isOver: (total) => total === 100,
    project: ({ seq, after }) => [{ id: `${seq}`, mayWait: after < 100 }],
    merge: (messages) => [{ id: messages.map(({ id }) => id).join('+') }],
  };

  it('leave as one with the first that may not', async () => {
    const { host, bus } = replica({ machine });
    for (const amount of [1, 2, 97]) await consume(host, amount);
    expect(bus.sent).toEqual(['1+2+3']);
  });

  it('leave by themselves a little later, and once', async () => {
    const { host, bus } = replica({ machine });
    for (const amount of [1, 2]) await consume(host, amount);
    await ringTimers();
    await consume(host, 97);
    expect(bus.sent).toEqual(['1+2', '3']);
  });

  it('are sent by the next process, from the first that had not left', async () => {
    const [dying, next] = [replica({ machine }), replica({ machine })];
    await consume(dying.host, 1);
    await ringTimers();
    for (const amount of [2, 3]) await consume(dying.host, amount);
    await consume(next.host, 94);
    expect(next.bus.sent).toEqual(['2+3+4']);
  });

  it('are not sent again once their journal has been idle', async () => {
    const [first, next] = [replica({ machine }), replica({ machine })];
    await consume(first.host, 1);
    await ringTimers(Infinity);
    await consume(next.host, 99);
    expect([first.bus.sent, next.bus.sent]).toEqual([['1'], ['2']]);
  });

  it('leave when the process stops', async () => {
    const { host, bus } = replica({ machine });
    await consume(host, 1);
    await durables[0].stop();
    expect(bus.sent).toEqual(['1']);
  });
});

it('records what expires in an entry without events, which a load replays', async () => {
  const machine = {
    ...counter,
    expire: (total, time) => (time >= 1000 ? Math.min(total, 5) : total),
  };
  const { host, journal } = replica({ machine });
  await consume(host, 9);
  now = 1000;
  await host.tick(key);
  expect(await journal.history(key, 0)).toMatchObject([{ events: [9] }, { events: [] }]);
  expect(await replica({ machine }).host.read(key)).toBe(5);
});

it('sends only what an expiry adds, and leaves the rest to a repeat or a reminder', async () => {
  const machine = {
    ...counter,
    expire: (total, time) => (time >= 1000 ? -1 : total),
    owed: (total) => [{ id: 'command' }, ...(total < 0 ? [{ id: 'expired' }] : [])],
  };
  const [first, next] = [replica({ machine }), replica({ machine })];
  await consume(first.host, 9);
  now = 1000;
  await next.host.tick(key);
  expect(next.bus.sent).toEqual(['expired']);
  await consume(next.host, 0);
  expect(next.bus.sent).toEqual(['expired', 'command']);
});

it('runs chores on one beat, however long each takes', async () => {
  jest.useFakeTimers({ now: 0 });
  const durable = new Durable({ store, clock: { ...systemClock, now: () => Date.now() } });
  const starts = { 3: [], 170: [], 600: [] };
  for (const ms in starts)
    durable.every(500, 'a chore', () => {
      starts[ms].push(Date.now());
      return new Promise((finish) => setTimeout(finish, Number(ms)));
    });
  await jest.advanceTimersByTimeAsync(1600);
  await durable.stop();
  jest.useRealTimers();
  expect(starts).toEqual({ 3: [500, 1000, 1500], 170: [500, 1000, 1500], 600: [500, 1500] });
});

it('ticks a machine that was never stored, as when a parked one is tried again', async () => {
  const { host } = replica({
    machine: { ...counter, isOver: (total) => total.toFixed() === '100' },
  });
  expect(await host.tick(key)).toBe(true);
});
