import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SqliteFile, SqliteStore } from '@belay/store';
import { createLog } from '@belay/telemetry';
import { commandTo, connectKafka, Courier, EmbeddedBus, Wakeups } from './index.ts';

const HOUR_MS = 3_600_000;
const log = createLog('test', 'silent');
const folder = mkdtempSync(join(tmpdir(), 'belay-bus-'));
const topicPrefix = `${randomUUID()}.`;
afterAll(() => rmSync(folder, { recursive: true }));

const adapters = {
  async SQLite() {
    const file = new SqliteFile(join(folder, 'belay.db'));
    const bus = new EmbeddedBus(file, log);
    return { bus, close: () => bus.close().then(() => file.close()) };
  },
  async Kafka() {
    const brokers = [process.env.TEST_KAFKA_BROKER];
    const bus = await connectKafka({ brokers, topicPrefix, partitions: 3 }, log);
    return { bus, close: () => bus.close() };
  },
};

async function until(check) {
  while (!check()) await sleep(20);
}

describe.each(Object.entries(adapters))('the bus on %s', (_name, open) => {
  let bus, close;
  let consumers = [];
  const record = (topic, value, key = 'k') => ({ topic, key, value, headers: {} });
  const texts = (deliveries) => deliveries.map(({ value }) => value.toString());

  async function collect(topic, before = () => undefined, pace) {
    const batches = [];
    consumers.push(
      await bus.consume(topic, async (batch) => void (before(batch), batches.push(batch)), pace),
    );
    const first = (count) => until(() => batches.flat().length >= count).then(() => batches.flat());
    return { batches, first };
  }
  async function stopConsumers() {
    await Promise.all(consumers.map((consumer) => consumer.stop()));
    consumers = [];
  }
  async function restart() {
    await stopConsumers();
    await close?.();
    ({ bus, close } = await open());
  }
  beforeAll(restart);
  afterEach(stopConsumers);
  afterAll(() => close());

  it('carries key, headers and bytes, also those sent before anyone consumed', async () => {
    const sent = [
      { topic: 'runs', key: 'k', value: Buffer.from([0, 255]), headers: { traceparent: 'é' } },
      { topic: 'runs', key: 'k', value: null, headers: {} },
    ];
    await bus.send(sent);
    const received = await (await collect('runs')).first(2);
    expect(received).toMatchObject(sent);
    expect(received[0].origin).not.toBe(received[1].origin);
    expect(bus.isHealthy()).toBe(true);
  });

  it('keeps any text whole over a restart', async () => {
    const values = ['{"a":"\\n"}', 'two\nlines\r\n', '', 'a\0b', 'é😀', 'last'];
    await bus.send(values.map((value) => record('schedules', value)));
    await restart();
    expect(texts(await (await collect('schedules')).first(values.length))).toEqual(values);
  });

  it('keeps the order of a key across concurrent sends, and hands over all keys at once', async () => {
    const numbers = Array.from({ length: 120 }, (_, i) => i);
    await Promise.all(numbers.map((n) => bus.send([record('ledger', `${n}`, `key-${n % 10}`)])));
    const { batches, first } = await collect('ledger');
    const ofKey = (await first(120)).filter(({ key }) => key === 'key-3');
    expect(texts(ofKey).map(Number)).toEqual(numbers.filter((n) => n % 10 === 3));
    expect(batches).toHaveLength(1);
  });

  it('sends more than fits one request', async () => {
    const values = [...'abcdefghijkl'].map((letter) => letter.repeat(800_000));
    await bus.send(values.map((value) => record('models', value)));
    expect(texts(await (await collect('models')).first(12)).join() === values.join()).toBe(true);
  });

  it('hands a backlog over in batches, without a rest, and repeats only the one that failed', async () => {
    const values = Array.from({ length: 2500 }, (_, i) => `${i}`);
    await bus.send(values.map((value) => record('tools', value)));
    let calls = 0;
    const failSecond = () => {
      if (++calls === 2) throw new Error('Not now.');
    };
    const { batches, first } = await collect('tools', failSecond, { restMs: HOUR_MS, most: 500 });
    expect(texts(await first(2500))).toEqual(values);
    const largest = Math.max(...batches.map(({ length }) => length));
    expect([largest > 250, largest <= 500]).toEqual([true, true]);
  });

  it('pauses after a batch if it is told so, and can be stopped in that pause', async () => {
    const pace = { restMs: HOUR_MS, most: 1000 };
    const { batches, first } = await collect('traces', undefined, pace);
    await bus.send([record('traces', 'few')]);
    await first(1);
    await bus.send([record('traces', 'late')]);
    await sleep(700);
    expect(batches.flat()).toHaveLength(1);
    await stopConsumers();
    await bus.send([record('traces', 'last')]);
    const next = await (await collect('traces')).first(3 - batches.flat().length);
    expect(texts([...batches.flat(), ...next])).toEqual(['few', 'late', 'last']);
  });

  it('keeps each message of a crowd whole, with an origin of its own', async () => {
    await bus.send([record('threads', 'first')]);
    const values = [
      '{"a":"\\n"}',
      'two\nlines\r\n',
      '',
      'a\0b',
      'é😀',
      Buffer.from([0, 255]),
      null,
    ];
    const sent = Array.from({ length: 700 }, (_, i) => ({
      ...record('threads', values[i % values.length], `key-${i % 5}`),
      headers: { n: `${i}` },
    }));
    await bus.send(sent);
    await restart();
    const all = await (await collect('threads')).first(701);
    const received = all
      .filter(({ headers }) => headers.n)
      .sort((a, b) => a.headers.n - b.headers.n);
    const asBytes = (one) => ({
      ...one,
      value: one.value === null ? null : Buffer.from(one.value),
    });
    expect(received.map(asBytes)).toMatchObject(sent.map(asBytes));
    expect(new Set(all.map(({ origin }) => origin)).size).toBe(701);
  });

  it('repeats a batch whose handler throws, even a TypeError', async () => {
    let failures = 0;
    const { first } = await collect('contracts', () => {
      if (failures++ < 2) throw new TypeError('a bug');
    });
    await bus.send([record('contracts', 'kept')]);
    expect(texts(await first(1))).toEqual(['kept']);
  });

  it('after a restart gives what was not handled, from the same origin, and nothing else', async () => {
    await bus.send([record('approvals', 'handled')]);
    await (await collect('approvals')).first(1);
    await stopConsumers();
    await bus.send([record('approvals', 'unhandled')]);
    let origin;
    await collect('approvals', ([delivery]) => {
      origin = delivery.origin;
      throw new Error('down');
    });
    await until(() => origin);

    await restart();
    const received = await (await collect('approvals')).first(1);
    expect([texts(received), received[0].origin]).toEqual([['unhandled'], origin]);
  });

  it('broadcasts to every listener, from the moment it listens', async () => {
    const heard = [[], []];
    for (const list of heard) consumers.push(await bus.listen('runs', (text) => list.push(text)));
    bus.broadcast('tools', 'another channel');
    bus.broadcast('runs', 'hello');
    await until(() => heard.every((list) => list.length > 0));
    expect(heard).toEqual([['hello'], ['hello']]);
  });

  it("wakes another replica's waiter, and ends waits on stop", async () => {
    const [here, there] = [new Wakeups(bus, 'tools'), new Wakeups(bus, 'tools')];
    await Promise.all([here.start(), there.start()]);
    const subscription = there.subscribe('key', {});
    here.wake('key');
    expect(await subscription.next()).toBe(true);
    await Promise.all([here.stop(), there.stop()]);
    expect(await subscription.next()).toBe(false);
  });

  it('dead-letters what cannot be read or is refused, and serves the next message', async () => {
    const { blobs } = new SqliteStore(new SqliteFile(':memory:'));
    const courier = new Courier(bus, blobs, log);
    const from = { tenant: 'acme', traceparent: 'parent' };
    const job = { agent: 'a', agentVersion: 1, tool: 't', context: {}, idempotent: true };
    const delivery = { callId: 'c', leaseSeconds: 1, activeMsLeft: 1, isInDoubt: false };
    const large = {
      type: 'tool.run',
      id: 'large',
      runId: 'r',
      job: { ...job, ...delivery, labels: {}, approved: [], arguments: { text: 'x'.repeat(9e6) } },
    };
    const envelope = (fields) => JSON.stringify({ v: 1, id: 'i', tenant: 't', ...fields });
    const garbage = [
      ['{', /not JSON/],
      [null, /no value/],
      [envelope({ v: 99 }), /format 99, and this build reads 2/],
      [envelope({ body: { type: 'tool.withdraw', id: 'i' } }), /^runId: Required/],
      [envelope({ blob: { owner: 'r', hash: 'gone' } }), /blob gone is missing/],
    ];
    await bus.send(garbage.map(([value]) => record('tools', value)));
    const refused = commandTo('tools', from, { type: 'tool.withdraw', id: 'refused', runId: 'r' });
    await courier.send([commandTo('tools', from, large), refused]);

    const served = [];
    const handler = async (batch) => {
      served.push(...batch.filter(({ body }) => body.id === 'large'));
      return batch
        .filter(({ body }) => body.id !== 'large')
        .map((message) => ({ message, reason: 'no' }));
    };
    consumers.push(await courier.consume('tools', handler));
    const letters = await (await collect('dead-letters')).first(garbage.length + 1);
    await until(() => served.length > 0);

    expect(served[0]).toMatchObject(from);
    expect(served[0].body.job.arguments.text).toHaveLength(9e6);
    expect(letters.map(({ headers }) => headers.reason)).toContain('no');
    for (const [value, reason] of garbage) {
      const letter = letters.find((found) => (found.value?.toString() ?? null) === value);
      expect(letter.headers).toMatchObject({
        topic: 'tools',
        reason: expect.stringMatching(reason),
      });
    }
  });
});
