import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request as send } from 'node:http';
import { clusterSettings } from '@belay/config';
import { systemClock } from '@belay/durable';
import { SERVICES } from '@belay/messages';
import { startOnCluster } from '@belay/runtime';
import { Belay, tool } from '@belay/sdk';
import { Relay } from '@belay/servers';
import { openMongo } from '@belay/store';
import { z } from 'zod';
import { movedBy } from './support/clock.ts';
import { EMBEDDED, installed } from './support/installations.ts';
import { useStack } from './support/stack.ts';
import { newTenant, REFUND, request } from './support/tenant.ts';
import { kafkaTopics } from './support/topics.ts';
import { latch, sleep, until } from './support/waiting.ts';

// `npm run chaos` measures what a silent connection costs. Here it only has to end, and break no promise.

process.env.BELAY_LOG_LEVEL ??= 'silent';
const test = useStack(installed(EMBEDDED));
const toClose = [];
afterAll(() => Promise.all(toClose.map((one) => one.close())));

async function relayTo(address) {
  const { hostname, port } = new URL(address.includes('//') ? address : `tcp://${address}`);
  return toClose[toClose.push(await Relay.to(Number(port), hostname)) - 1];
}

/** A broker names its own address in its answers, and clients would go there. */
async function relayToKafka() {
  const [host, port] = process.env.TEST_KAFKA_BROKER.split(':');
  const relay = await relayTo(process.env.TEST_KAFKA_BROKER);
  const named = Buffer.concat([Buffer.from(host), Buffer.of(0, 0, port >> 8, port & 255)]);
  relay.onAnswer = (bytes) => {
    for (let at = bytes.indexOf(named); at >= 0; at = bytes.indexOf(named, at + 1))
      bytes.writeInt32BE(relay.port, at + host.length);
  };
  return relay;
}

const mongoUrlOf = ({ port }) =>
  `mongodb://127.0.0.1:${port}/${randomUUID()}?directConnection=true`;

/** Services that reach Kafka and MongoDB through relays, with a clock that can jump. */
async function onCluster(stack, { services = SERVICES, ...changes }, body) {
  const [kafka, mongo] = [await relayToKafka(), await relayTo(process.env.TEST_MONGO_URL)];
  const own = { ...stack, kafka, mongo, prefix: `${randomUUID()}.`, aheadMs: 0 };
  const settings = clusterSettings({
    BELAY_KAFKA_BROKERS: `127.0.0.1:${kafka.port}`,
    BELAY_KAFKA_PARTITIONS: '1',
    BELAY_MONGO_URL: mongoUrlOf(mongo),
    BELAY_TOPIC_PREFIX: own.prefix,
    BELAY_CONFIG: stack.config,
    BELAY_HOST: '127.0.0.1',
    PORT: '0',
  });
  const clock = movedBy(own, systemClock);
  const { adminKey } = stack;
  own.start = (some, more) => startOnCluster(some, { ...settings, adminKey, clock, ...more });
  const runtime = await own.start(services, changes);
  own.url = runtime.url;
  own.check = (path) => request(runtime.url, undefined, 'GET', path);
  await body(own).finally(() => runtime.stop());
}

/** Resolves once the connection of the next such request has lost that, or only what answers it. */
function loseNext(relay, pattern, what = 'request') {
  const lost = latch();
  relay.onRequest = (bytes, link) => {
    if (!pattern.test(bytes.toString('latin1'))) return;
    relay.onRequest = undefined;
    if (what === 'request') link.silence();
    else link.passesAnswers = false;
    lost.open();
  };
  return lost;
}

/** A refund that lasts until `done`, and notes what it met. */
function refundUntil(done) {
  const seen = [];
  async function run(_args, { signal }) {
    seen.push('began');
    await done;
    seen.push(signal.aborted ? 'aborted' : 'paid');
  }
  return { seen, tools: [tool({ name: 'refund', input: z.object({ amount: z.number() }), run })] };
}

const leaseOf = (leaseSeconds) => ({ tools: [{ ...REFUND, leaseSeconds }] });

async function expectPaidOnce(t, run, { seen }) {
  const { status } = await t.end(run);
  const unknown = (await t.events(run)).filter(({ type }) => type === 'tool.outcome_unknown');
  expect([status, unknown, seen]).toEqual(['completed', [], ['began', 'paid']]);
}

describe('silence', () => {
  test('of every connection to Kafka and MongoDB ends by itself', (_t, stack) =>
    onCluster(stack, {}, async (own) => {
      const t = await newTenant(own);
      const paid = t.pay();
      await t.end((await t.refundRun(1)).run);
      for (const link of [...own.kafka.links, ...own.mongo.links]) link.silence();
      const { status } = await t.end((await t.refundRun(2)).run);
      await t.close();
      expect([status, paid]).toEqual(['completed', [1, 2]]);
    }));

  test('of the store counts against no live worker and asks for no restart, and a dead worker is still noticed', (_t, stack) =>
    onCluster(stack, { stallSeconds: 3 }, async (own) => {
      const t = await newTenant(own);
      const { run: abandoned } = await t.refundRun(1, leaseOf(20));
      await t.claimOne();
      const { run } = await t.refundRun(2, leaseOf(20));
      const call = await t.claimOne();
      const topics = await kafkaTopics(process.env.TEST_KAFKA_BROKER, own.prefix);
      const task = { tenant: t.id, agent: await t.agent('echo'), input: 'go' };

      own.mongo.partition();
      await topics.send('tasks', JSON.stringify(task));
      await until(async () => /progress/.test((await own.check('/readyz')).text));
      const { status: liveness } = await own.check('/healthz');
      own.aheadMs += 100_000;
      own.mongo.heal();
      // A sweep has come first, as it does when the worker's way back is longer.
      await t.run(task.agent);
      await sleep(1000);
      const isHeld = await t.heartbeat(call);
      await t.settle(call, { result: 'paid' });
      const { status } = await t.end(run);
      own.aheadMs += 20_000;
      const [question] = await t.pending(abandoned);
      await topics.close();
      expect([liveness, isHeld, status, question.kind]).toEqual([
        200,
        true,
        'completed',
        'outcome_unknown',
      ]);
    }));

  test('of work that keeps failing beside healthy servers fails both health checks', (_t, stack) =>
    onCluster(stack, { services: ['orchestrator'], stallSeconds: 6 }, async (own) => {
      const topics = await kafkaTopics(process.env.TEST_KAFKA_BROKER, own.prefix);
      const statuses = async () => [await own.check('/healthz'), await own.check('/readyz')];
      const areAll = async (wanted) => (await statuses()).every(({ status }) => status === wanted);
      const agent = { name: 'a', models: ['echo'] };
      await request(own.url, stack.adminKey, 'PUT', '/v1/agents/a', agent);
      await until(() => areAll(200));

      // Each try fails after 4 s and more, so none of them is stuck by itself at first.
      own.mongo.onRequest = (bytes, link) => /insert\0.{4}runs\0/s.test(bytes) && link.silence();
      await topics.send('tasks', JSON.stringify({ agent: 'a', input: 'go' }));
      await until(() => areAll(503));
      const { text } = await own.check('/healthz');
      own.mongo.onRequest = undefined;
      await until(() => areAll(200));
      await topics.close();
      expect(text).toMatch('Stalled: tasks');
    }));

  const key = { tenant: 't', id: 'a' };
  const row = { ...key, version: 1, body: '{}', listing: { position: 'p', keys: { by: 'x' } } };
  const query = { tenant: 't', index: 'by', anyOf: ['x'], limit: 9 };
  async function open() {
    const relay = await relayTo(process.env.TEST_MONGO_URL);
    const store = await openMongo(mongoUrlOf(relay));
    toClose.unshift(store);
    return { relay, store, table: store.table('rows', ['by']) };
  }

  test('of MongoDB fails a write that may have landed, and calls it no lost race', async () => {
    const { relay, table } = await open();
    loseNext(relay, /insert/, 'answer');
    await expect(table.put([row])).rejects.toThrow('timed out');
    expect(await table.get([key])).toMatchObject([{ version: 1 }]);
  });

  const blob = { tenant: 't', owner: 'o', hash: 'h' };
  const SLOW = {
    'an index build': [
      /createIndexes/,
      ({ store }) => store.table('new', []).get([key]),
      [undefined],
    ],
    'a query': [/find/, ({ table }) => table.find(query), [{ id: 'a' }]],
    'a count': [/aggregate/, ({ table }) => table.count('by', 't'), [{ rows: 1 }]],
    'a backup': [
      /find\0.{4}rows\0(?!.*\$gt)/s,
      ({ store }) => Array.fromAsync(store.items()),
      [{ table: 'rows' }],
    ],
    'a blob': [
      /insert/,
      ({ store }) => store.blobs.put([{ ...blob, text: 'x' }]).then(() => store.blobs.get([blob])),
      ['x'],
    ],
    'an insert that is made again': [
      /insert/,
      ({ table }) => table.put([{ ...row, id: 'b' }]).catch(() => table.put([{ ...row, id: 'c' }])),
      [true],
    ],
    'an update that is made again': [
      /update/,
      ({ table }) =>
        table.put([{ ...row, version: 2 }]).catch(() => table.put([{ ...row, version: 3 }])),
      [true],
    ],
  };
  test('of MongoDB is told from an operation that is slow each time', async () => {
    const outcomes = Object.entries(SLOW).map(async ([name, [pattern, operation]]) => {
      const opened = await open();
      await opened.table.put([row]);
      opened.relay.onRequest = (bytes, link) => (link.delayMs = pattern.test(bytes) ? 4500 : 0);
      return [name, await operation(opened).catch(String)];
    });
    const wanted = Object.entries(SLOW).map(([name, [, , result]]) => [name, result]);
    expect(await Promise.all(outcomes)).toMatchObject(wanted);
  });

  async function behindRelay(t, stack) {
    const relay = await relayTo(stack.url);
    return { relay, belay: new Belay({ url: `http://127.0.0.1:${relay.port}`, key: t.key }) };
  }

  for (const [route, what] of [
    ['claim', 'answer'],
    ['heartbeat', 'request'],
    ['settle', 'request'],
  ]) {
    test(`in the SDK loses no call with the ${what} of a ${route}`, async (t, stack) => {
      const { relay, belay } = await behindRelay(t, stack);
      const lost = loseNext(relay, new RegExp(`tool-calls/${route}`), what);
      const nextBeat = latch();
      void lost.then(
        () => (relay.onRequest = (bytes) => /heartbeat/.test(bytes) && nextBeat.open()),
      );
      const refund = refundUntil(route === 'heartbeat' && nextBeat);
      const { run } = await t.refundRun(5, leaseOf(8));
      const worker = belay.worker({ tools: refund.tools });
      await lost;
      await expectPaidOnce(t, run, refund);
      await worker.stop();
    });
  }

  test('in the SDK loses no event of a stream', async (t, stack) => {
    const { relay, belay } = await behindRelay(t, stack);
    const { run } = await t.refundRun(5);
    const seqs = [];
    for await (const { seq } of belay.stream(run.id)) {
      if (!seq || seqs.push(seq) > 1) continue;
      for (const link of relay.links) link.silence();
      t.pay();
    }
    expect(seqs).toEqual((await t.events(run)).map(({ seq }) => seq));
  });

  test('in the SDK is told from an answer that is slow each time', async (t, stack) => {
    const { relay, belay } = await behindRelay(t, stack);
    relay.onRequest = (_bytes, link) => (link.delayMs = 11_000);
    expect(await belay.me()).toEqual(await t.belay.me());
  });

  test('between the gateway and tool-runner counts against no worker', (_t, stack) =>
    onCluster(stack, {}, async (own) => {
      const t = await newTenant(own);
      await t.refundRun(1, leaseOf(60));
      const relay = await relayTo(own.url);
      const serviceUrls = { 'tool-runner': `http://127.0.0.1:${relay.port}` };
      const gateway = await own.start(['gateway'], { serviceUrls });
      const call = await t.claimOne();
      const items = [{ id: call.id, lease: call.lease }];
      const beat = () => request(gateway.url, t.key, 'POST', '/v1/tool-calls/heartbeat', { items });

      relay.partition();
      own.aheadMs += 40_000;
      await beat();
      const tries = until(async () => (await beat()).status === 200);
      // In steps, so that no tick is late. They go past the lease and its grace.
      for (let step = 0; step < 9; step++, await sleep(1000)) own.aheadMs += 2500;
      relay.heal();
      await tries;
      const { body } = await beat();
      await gateway.stop();
      expect(body.items).toEqual([{ id: call.id, held: true }]);
    }));

  test("of a gateway's connection is answered with 503, and told from a long wait", async (t, stack) => {
    const relay = await relayTo(stack.url);
    // As some proxies do, it drops interim answers.
    const muffler = createServer(({ url: path, headers }, response) => {
      const pass = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      send(stack.url, { path, headers }, pass)
        .on('error', () => response.destroy())
        .end();
    });
    await once(muffler.listen(0, '127.0.0.1'), 'listening');
    toClose.push(muffler);
    const { run } = await t.refundRun(5);
    const through = (port, body) => {
      const serviceUrls = { orchestrator: `http://127.0.0.1:${port}` };
      const statusOf = (own) => async (path) => (await request(own.url, t.key, 'GET', path)).status;
      return onCluster(stack, { services: ['gateway'], serviceUrls }, (own) => body(statusOf(own)));
    };
    const longWait = `/v1/runs/${run.id}?wait=8`;

    await Promise.all([
      through(relay.port, async (statusOf) => {
        loseNext(relay, /GET \/v1\/agents/);
        const during = await Promise.all([statusOf('/v1/agents'), statusOf(longWait)]);
        expect([...during, await statusOf('/v1/agents')]).toEqual([503, 200, 200]);
      }),
      through(muffler.address().port, async (statusOf) =>
        expect(await statusOf(longWait)).toBe(200),
      ),
    ]);
  });
});
