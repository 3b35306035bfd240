import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { hasDockerEngine, startKafkaContainer, startMongoContainer } from './containers.ts';
import { freePort } from './free-port.ts';
import { startKafkaProcess } from './kafka.ts';
import { startMongoProcess } from './mongo.ts';

export interface Servers {
  kafkaBroker: string;
  /** Without a database name. */
  mongoUrl: string;
  stop(): Promise<void>;
}

/** Starts Kafka and MongoDB on loopback, with their data under `folder`. */
export async function startServers(folder: string): Promise<Servers> {
  const [kafkaData, mongoData] = [resolve(folder, 'kafka'), resolve(folder, 'mongo')];
  for (const data of [kafkaData, mongoData]) mkdirSync(join(data, 'data'), { recursive: true });
  const kafkaPort = await freePort();
  const mongoPort = await freePort();

  const starts = await Promise.allSettled(
    (await hasDockerEngine())
      ? [startKafkaContainer(kafkaData, kafkaPort), startMongoContainer(mongoData, mongoPort)]
      : [startKafkaProcess(kafkaData, kafkaPort), startMongoProcess(mongoData, mongoPort)],
  );
  const stop = async (): Promise<void> => {
    const started = starts.filter((start) => start.status === 'fulfilled');
    await Promise.all(started.map(({ value }) => value.stop()));
  };
  const failure = starts.find((start) => start.status === 'rejected');
  if (failure) {
    await stop();
    throw failure.reason;
  }
  return {
    kafkaBroker: `127.0.0.1:${kafkaPort}`,
    mongoUrl: `mongodb://127.0.0.1:${mongoPort}`,
    stop,
  };
}
