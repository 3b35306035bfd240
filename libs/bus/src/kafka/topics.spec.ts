import { randomBytes, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Run } from '@belay/messages';
import { Store } from '@belay/store';
import { MemoryStore } from '@belay/store/simulation';
import kafkajs from 'kafkajs';
import { Backlog } from '../backlog.ts';
import { Courier } from '../courier.ts';
import { DeadLetters } from '../dead-letters.ts';
import { abridged } from './abridged.ts';
import { connectKafka } from './connect.ts';
import { wantedTopics } from './topics.ts';

const MB = 2 ** 20;
const brokers = [process.env.TEST_KAFKA_BROKER];
const kafka = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING });
const admin = kafka.admin();
const opened = [];

beforeAll(() => admin.connect());
afterAll(() => Promise.all([admin.disconnect(), ...opened.map((bus) => bus.close())]));

async function open(settings = {}, warnings = []) {
  const topicPrefix = settings.topicPrefix ?? `${randomUUID()}.`;
  const log = { warn: ({ err }, message) => warnings.push(err?.message ?? message) };
  const bus = await connectKafka({ brokers, topicPrefix, partitions: 1, ...settings }, log);
  opened.push(bus);
  return { bus, topicPrefix, log };
}

/** As another program would, with its client's defaults. */
async function read(topic, count) {
  const [consumer, messages] = [
    kafka.consumer({ groupId: randomUUID(), maxWaitTimeInMs: 100 }),
    [],
  ];
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void messages.push(message) });
  while (messages.length < count) await sleep(20);
  await consumer.disconnect();
  return messages;
}

/** gzip saves only a quarter of it. */
const noise = (bytes) => randomBytes((bytes * 3) / 4).toString('base64');

const runWith = (fields) => ({
  ...{ id: 'r', agent: 'a', agentVersion: 1, status: 'completed', waitingFor: [], error: null },
  ...{ traceId: 't', user: null, labels: {}, createdAt: 'then', endedAt: 'now', output: null },
  usage: { inputTokens: 1, outputTokens: 1, costUsd: '0' },
  ...fields,
});
const resultOf = (run) => ({
  topic: 'results',
  key: run.id,
  value: JSON.stringify(run),
  headers: {},
});

async function resultsAfter({ bus, topicPrefix }, outputs) {
  await bus.send(outputs.map((output) => resultOf(runWith({ output }))));
  const results = await read(`${topicPrefix}results`, outputs.length);
  return results.map(({ value }, i) => {
    const { output, omitted } = JSON.parse(value);
    return omitted ?? (output === outputs[i] && 'whole');
  });
}

describe('the topics', () => {
  it('are those that the manual lists', () => {
    const manual = readFileSync(
      new URL('../../../../docs/operations/deploy.md', import.meta.url),
      'utf8',
    );
    const rows = manual
      .split('### Topics')[1]
      .split('###')[0]
      .match(/^\| `.*/gm);
    const quoted = (cell) => [...cell.matchAll(/`(.+?)`/g)].map(([, text]) => text);
    const listed = rows.flatMap((row) => {
      const [, names, partitions, settings] = row.split('|');
      return quoted(names).map((name) => [name, Number(partitions), quoted(settings)]);
    });
    expect(listed).toEqual(
      wantedTopics({ topicPrefix: '', partitions: 6 }).map((one) => [
        one.topic,
        one.numPartitions,
        one.configEntries.map(({ name, value }) => `${name}=${value}`),
      ]),
    );
  });

  it('are waited for, with the reason, while there are fewer brokers than copies', async () => {
    const [settings, warnings] = [{ topicPrefix: `${randomUUID()}.` }, []];
    const waiting = open({ ...settings, replicationFactor: 2 }, warnings);
    while (warnings.length === 0) await sleep(20);
    await open(settings);
    await waiting;
    expect(warnings[0]).toMatch(/too few brokers.*BELAY_KAFKA_REPLICATION_FACTOR/);
  });
});

describe('a large result', () => {
  it('comes whole if it fits or packs, and otherwise short, in its place in the line', async () => {
    const outputs = [
      noise(2 * MB),
      'word '.repeat(2 * MB),
      noise(12 * MB),
      'x'.repeat(33 * MB),
      'next',
    ];
    expect(await resultsAfter(await open(), outputs)).toEqual([
      'whole',
      'whole',
      ['output'],
      ['output'],
      'whole',
    ]);
  });

  it.each([
    ['whole on a topic of 32 MB', { 'max.message.bytes': 32 * MB }, 12 * MB, 'whole'],
    ["short on a topic with Kafka's default", {}, 2 * MB, ['output']],
  ])('comes %s that was there before', async (_what, settings, bytes, expected) => {
    const topicPrefix = `${randomUUID()}.`;
    const configEntries = Object.entries(settings).map(([name, value]) => ({
      name,
      value: `${value}`,
    }));
    await admin.createTopics({
      topics: [{ topic: `${topicPrefix}results`, configEntries }],
      waitForLeaders: false,
    });
    expect(await resultsAfter(await open({ topicPrefix }), [noise(bytes)])).toEqual([expected]);
  });

  const big = 'é'.repeat(MB);
  it.each([
    [
      { output: big, state: { a: 1 } },
      { output: null, state: { a: 1 }, omitted: ['output'] },
    ],
    [
      { output: 'kept', state: { big } },
      { output: 'kept', omitted: ['state'] },
    ],
    [
      { output: big, state: { big } },
      { output: null, omitted: ['state', 'output'] },
    ],
    [{ partialText: big }, { omitted: ['partialText'] }],
    [
      { error: { code: 'step_failed', message: big } },
      { error: { code: 'step_failed', message: big.slice(0, 2000) }, omitted: ['error.message'] },
    ],
  ])('loses only its largest parts, and is still a run (%#)', (given, expected) => {
    const short = JSON.parse(abridged('results', resultOf(runWith(given))).value);
    expect(short).toEqual(runWith(expected));
    expect(Run.safeParse(short).error).toBeUndefined();
  });
});

it('keeps a dead letter that its topic cannot take, and serves the next message', async () => {
  const { bus, topicPrefix, log } = await open({ maxMessageBytes: MB });
  const store = new Store(new MemoryStore());
  const deadLetters = new DeadLetters(store, Date.now);
  const courier = new Courier(bus, store.blobs, log, {
    deadLetters,
    backlog: new Backlog(store, { now: Date.now, token: () => 'one' }, log),
  });
  // It fits its own topic, but not with the headers of a dead letter.
  const value = randomBytes(MB - 150);
  const task = { topic: 'tasks', key: 'k', headers: {} };
  await bus.send([
    { ...task, value },
    { ...task, value: '{"agent":"a","input":"next"}' },
  ]);

  const served = [];
  const consumer = await courier.consume('tasks', async (batch) => (served.push(...batch), []));
  const [letter] = await read(`${topicPrefix}dead-letters`, 1);
  while (served.length === 0) await sleep(20);
  await consumer.stop();
  expect([letter.value, `${letter.headers.omitted}`, `${letter.headers.topic}`]).toEqual([
    null,
    'true',
    'tasks',
  ]);
  expect(served[0].body.input).toBe('next');

  const [{ id }] = (await deadLetters.list({ limit: 1 })).items;
  const replayed = [];
  await deadLetters.replay(id, async (records) => void replayed.push(...records));
  expect(replayed[0].value.equals(value)).toBe(true);
});

it('names the topic and its setting when a message has no short form', async () => {
  const { bus } = await open({ maxMessageBytes: MB });
  const sending = bus.send([{ topic: 'tasks', key: null, value: noise(2 * MB), headers: {} }]);
  await expect(sending).rejects.toThrow(/\.tasks does not take .* max\.message\.bytes/);
});
