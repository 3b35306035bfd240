import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { zstdCompressSync } from 'node:zlib';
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

let bus, producer;
beforeAll(async () => {
  bus = await connectKafka(settings, createLog('test', 'silent'));
  const kafka = new kafkajs.Kafka({ ...settings, logLevel: kafkajs.logLevel.NOTHING });
  producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
});
afterAll(() => Promise.all([bus.close(), producer.disconnect()]));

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

function xerialSnappy(bytes) {
  const header = Buffer.from('82534e41505059000000000100000001', 'hex');
  const frames = [bytes.subarray(0, 9), bytes.subarray(9)].flatMap((part) => {
    const [length, block] = [Buffer.alloc(4), Buffer.from(snappyCompress(part))];
    length.writeUInt32BE(block.length);
    return [length, block];
  });
  return Buffer.concat([header, ...frames]);
}

it('reads the codecs of other producers', async () => {
  await sendCompressed('tasks', 'framed snappy', CompressionTypes.Snappy, xerialSnappy);
  await sendCompressed('tasks', 'lz4', CompressionTypes.LZ4, lz4Compress);
  await sendCompressed('tasks', 'snappy', CompressionTypes.Snappy, snappyCompress);
  await sendCompressed('tasks', 'zstd', CompressionTypes.ZSTD, zstdCompressSync);
  expect((await read('tasks', 4)).sort()).toEqual(['framed snappy', 'lz4', 'snappy', 'zstd']);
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
