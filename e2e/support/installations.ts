import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { clusterSettings } from '@belay/config';
import { systemClock } from '@belay/durable';
import { SERVICES } from '@belay/messages';
import { backUp, startEmbedded, startOnCluster } from '@belay/runtime';
import { movedBy } from './clock.ts';
import { CLI, launch } from './processes.ts';
import { embeddedTopics, kafkaTopics } from './topics.ts';

export const EMBEDDED = {
  clock: systemClock,
  newPlace: ({ folder }) => ({ dataFolder: join(folder, randomUUID()) }),
  async start(place, settings) {
    const runtime = await startEmbedded({ ...place, ...settings });
    return { ...runtime, topics: await embeddedTopics(runtime.bus) };
  },
};

export const CLUSTER = {
  clock: systemClock,
  newPlace: () => ({ mongoUrl: `${process.env.TEST_MONGO_URL}/${randomUUID()}` }),
  async start({ mongoUrl }, { prefix = `${randomUUID()}.`, services = SERVICES, ...settings }) {
    const defaults = clusterSettings({
      BELAY_KAFKA_BROKERS: process.env.TEST_KAFKA_BROKER,
      BELAY_KAFKA_PARTITIONS: '1',
      BELAY_MONGO_URL: mongoUrl,
      BELAY_TOPIC_PREFIX: prefix,
      BELAY_HOST: '127.0.0.1',
    });
    const runtime = await startOnCluster(services, { ...defaults, ...settings });
    return { ...runtime, prefix, topics: await kafkaTopics(process.env.TEST_KAFKA_BROKER, prefix) };
  },
};

/** For `useStack`: all services in this process, on a store and a clock that a test may change. */
export const installed = (kind) => async (stack) => {
  let runtime;
  stack.aheadMs = 0;
  const clock = movedBy(stack, kind.clock);
  stack.newPlace = () => kind.newPlace(stack);
  stack.stop = async () => {
    await stack.topics?.close();
    await runtime?.stop();
    runtime = stack.topics = undefined;
  };
  /** On a cluster, the new process has new and empty topics. */
  stack.restart = async (place = stack.place, changes = {}) => {
    await stack.stop();
    const port = Number(stack.url ? new URL(stack.url).port : 0);
    const { config: configFile, adminKey } = stack;
    const settings = { configFile, adminKey, port, clock, metricsPort: 0, drainSeconds: 1 };
    runtime = await kind.start(place, { ...settings, ...changes });
    const { url, metricsUrl, topics, prefix } = runtime;
    Object.assign(stack, { place, url, metricsUrl, topics, prefix });
  };
  /** `belay ARGS` on the store at `place`, or on the running Belay. */
  stack.command = async (args, place = {}) => {
    const env = { BELAY_MONGO_URL: place.mongoUrl ?? '', BELAY_URL: stack.url };
    const data = place.dataFolder ? ['--data', place.dataFolder] : [];
    const program = launch([CLI, ...args, ...data], { env, cwd: stack.folder });
    return { code: await program.exited, output: program.output };
  };
  /** Every item of the store, as text. */
  stack.stored = async () => {
    const file = join(stack.folder, randomUUID());
    await backUp(stack.place, file, true);
    return gunzipSync(readFileSync(file)).toString().split('\n');
  };
  await stack.restart(stack.newPlace());
};
