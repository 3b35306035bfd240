import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createLog } from '@belay/telemetry';
import { lz4Compress, snappyCompress } from '@platformatic/wasm-utils';
import kafkajs from 'kafkajs';
import { connectKafka } from './connect.ts';

const { CompressionCodecs, CompressionTypes } = kafkajs;
const settings = {
  brokers: [process.env.TEST_KAFKA_BROKER],
  topicPrefix: `${randomUUID()}.`,
  partitions: 2,
};

let bus, producer, admin;
beforeAll(async () => {
  bus = await connectKafka(settings, createLog('test', 'silent'));
  const kafka = new kafkajs.Kafka({ ...settings, logLevel: kafkajs.logLevel.NOTHING });
  producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  admin = kafka.admin();
  await Promise.all([producer.connect(), admin.connect()]);
});
afterAll(() => Promise.all([bus.close(), producer.disconnect(), admin.disconnect()]));

async function read(topic, count, handle = async () => undefined) {
  const values = [];
  const consumer = await bus.consume(topic, async (batch) => {
    await handle();
    values.push(...batch.map(({ value }) => String(value)));
  });
  while (values.length < count) await sleep(20);
  await consumer.stop();
  return values;
}

/** Sends as another program would, with a codec that Belay only reads. */
async function sendCompressed(topic, value, compression, compress) {
  const reading = CompressionCodecs[compression];
  CompressionCodecs[compression] = () => ({
    compress: async ({ buffer }) => Buffer.from(compress(buffer)),
  });
  await producer.send({ topic: settings.topicPrefix + topic, compression, messages: [{ value }] });
  CompressionCodecs[compression] = reading;
}

it('stops at a topic that the brokers refuse, and names it and the reason', async () => {
  // To Kafka, two names that differ only in . and _ collide.
  const topicPrefix = settings.topicPrefix.replace('.', '_');
  await expect(
    connectKafka({ ...settings, topicPrefix }, createLog('test', 'silent')),
  ).rejects.toThrow(new RegExp(`refused to create .*${topicPrefix}tasks.*INVALID_TOPIC_EXCEPTION`));
});

// Java's codecs are tested with Java's producer. Others leave out its frames around Snappy.
it('reads plain Snappy', async () => {
  await sendCompressed('tasks', 'snappy', CompressionTypes.Snappy, snappyCompress);
  expect(await read('tasks', 1)).toEqual(['snappy']);
});

it('builds a new consumer after a crash that would stop kafkajs for good', async () => {
  await sendCompressed('runs', 'kept', CompressionTypes.LZ4, lz4Compress);
  const working = CompressionCodecs[CompressionTypes.LZ4];
  CompressionCodecs[CompressionTypes.LZ4] = () => {
    CompressionCodecs[CompressionTypes.LZ4] = working;
    throw new TypeError('a bug');
  };
  expect(await read('runs', 1)).toEqual(['kept']);
  expect(CompressionCodecs[CompressionTypes.LZ4]).toBe(working);
});

it('keeps its place in the group while a handler outlasts the session', async () => {
  const send = (value) => bus.send([{ topic: 'models', key: 'k', value, headers: {} }]);
  await send('slow');
  let batches = 0;
  const slowAtFirst = async () => batches++ === 0 && (await sleep(10_000), await send('next'));
  expect(await read('models', 2, slowAtFirst)).toEqual(['slow', 'next']);
});

it('leaves its group when it stops in the middle of a fetch', async () => {
  const groupId = `${settings.topicPrefix}threads`;
  const members = async () => (await admin.describeGroups([groupId])).groups[0].members.length;
  const consumer = await bus.consume('threads', async () => undefined);
  await sleep(200);
  const before = await members();
  await consumer.stop();
  expect([before, await members()]).toEqual([1, 0]);
});

it('refuses to start beside a release whose messages differ', async () => {
  const start = () => connectKafka(settings, createLog('test', 'silent'));
  const topic = `${settings.topicPrefix}schedules`;
  const kafka = new kafkajs.Kafka({ ...settings, logLevel: kafkajs.logLevel.NOTHING });
  const old = kafka.consumer({ groupId: topic, maxWaitTimeInMs: 100 });
  await old.subscribe({ topic });
  await old.run({ eachMessage: async () => undefined });
  await expect(start()).rejects.toThrow(`Another release of Belay is reading ${topic}. Stop`);
  await old.disconnect();
  await (await start()).close();
});

describe('a crowd of messages', () => {
  async function recordsAfterSending(topic, values) {
    const send = (some) => bus.send(some.map((value) => ({ topic, key: 'k', value, headers: {} })));
    await send(values.slice(0, 1));
    await send(values.slice(1));
    const ends = await admin.fetchTopicOffsets(settings.topicPrefix + topic);
    return ends.reduce((sum, { high }) => sum + Number(high), 0);
  }
  const numbers = Array.from({ length: 251 }, (_, i) => `${i}`);

  it('is a record each, which other tools can read and count', async () => {
    expect(await recordsAfterSending('ledger', numbers)).toBe(251);
    expect(await read('ledger', 251)).toEqual(numbers);
  });

  it('comes whole at any size', async () => {
    const values = Array.from({ length: 400 }, (_, i) =>
      createHash('shake256', { outputLength: (i * i * 7) % 40_000 })
        .update(`${i}`)
        .digest('base64'),
    );
    expect(await recordsAfterSending('tools', values)).toBe(400);
    expect((await read('tools', 400)).join() === values.join()).toBe(true);
  });

  const TWO = '[{"key":"k","headers":{}},{"key":"k","headers":{}}]\none\ntwo';

  it.each([
    ['is opened', 'notices', Buffer.from(snappyCompress(Buffer.from(TWO))), ['one', 'two']],
    ['stays one message if it is damaged', 'approvals', 'no bundle', ['no bundle']],
  ])('that format 1 left in a bundle %s', async (_how, topic, value, values) => {
    const messages = [{ value, headers: { 'belay-bundle': '1' } }];
    await producer.send({ topic: settings.topicPrefix + topic, messages });
    expect(await read(topic, values.length)).toEqual(values);
  });
});
