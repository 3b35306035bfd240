import { type ServiceName, SERVICES } from '@belay/messages';
import { z } from 'zod';
import { KafkaSecurity } from './kafka-security.ts';
import { MongoUrl } from './mongo-url.ts';
import {
  Port,
  type ProcessSettings,
  processSettings,
  readEnvironment,
} from './process-settings.ts';

/** Long enough for the slowest answer that the default timeout allows. */
const DRAIN_SECONDS = 600;

const BROKERS_HINT = 'Set it to HOST:PORT, with commas between several.';
const FACTOR_HINT = 'Give the number of copies of each topic, such as 3.';
const SIZE_HINT = 'Give a number of bytes from 1000000 to 33554432.';

const Variables = z.object({
  BELAY_KAFKA_BROKERS: z
    .string(BROKERS_HINT)
    .transform((list) => list.split(',').map((broker) => broker.trim()))
    .pipe(z.array(z.string().regex(/^[^\s/]+:\d+$/, BROKERS_HINT))),
  BELAY_MONGO_URL: MongoUrl,
  BELAY_CONFIG: z.string().optional(),
  BELAY_TOPIC_PREFIX: z
    .string()
    .regex(/^[\w.-]{1,150}$/, 'Use letters, digits and . _ -.')
    .default('belay.'),
  BELAY_KAFKA_PARTITIONS: z.coerce.number().int().min(1).max(64).default(6),
  BELAY_KAFKA_REPLICATION_FACTOR: z.coerce
    .number(FACTOR_HINT)
    .int(FACTOR_HINT)
    .min(1, FACTOR_HINT)
    .max(32_767, FACTOR_HINT)
    .optional(),
  BELAY_KAFKA_MAX_MESSAGE_BYTES: z.coerce
    .number(SIZE_HINT)
    .int(SIZE_HINT)
    .min(1_000_000, SIZE_HINT)
    .max(32 * 2 ** 20, SIZE_HINT)
    .optional(),
  BELAY_HOST: z.string().default('0.0.0.0'),
  PORT: Port.default(7420),
});

const ServiceUrl = z.url({
  protocol: /^http$/,
  error: 'Give an address such as http://orchestrator:7420.',
});
const ServiceUrls = z.object(
  Object.fromEntries(SERVICES.map((name) => [urlVariableOf(name), ServiceUrl.optional()])),
);

export interface KafkaSettings extends KafkaSecurity {
  brokers: string[];
  topicPrefix: string;
  /** These three are for the topics that do not exist yet. */
  partitions: number;
  replicationFactor?: number;
  maxMessageBytes?: number;
}

export interface ClusterSettings extends ProcessSettings {
  kafka: KafkaSettings;
  mongoUrl: string;
  configFile: string | undefined;
  host: string;
  port: number;
  /** Where the gateway finds the services that run in other processes. */
  serviceUrls: Partial<Record<ServiceName, string>>;
}

export function urlVariableOf(service: ServiceName): string {
  return `BELAY_${service.toUpperCase().replaceAll('-', '_')}_URL`;
}

/** For a command that needs the cluster's store and nothing else. */
export function mongoUrlOf(environment: NodeJS.ProcessEnv): string {
  return readEnvironment(Variables.pick({ BELAY_MONGO_URL: true }), environment).BELAY_MONGO_URL;
}

/** For a command that needs the cluster's bus and nothing else. */
export function kafkaSettingsOf(environment: NodeJS.ProcessEnv): KafkaSettings {
  const set = readEnvironment(Variables.omit({ BELAY_MONGO_URL: true }), environment);
  return {
    brokers: set.BELAY_KAFKA_BROKERS,
    topicPrefix: set.BELAY_TOPIC_PREFIX,
    partitions: set.BELAY_KAFKA_PARTITIONS,
    replicationFactor: set.BELAY_KAFKA_REPLICATION_FACTOR,
    maxMessageBytes: set.BELAY_KAFKA_MAX_MESSAGE_BYTES,
    ...readEnvironment(KafkaSecurity, environment),
  };
}

export function clusterSettings(environment: NodeJS.ProcessEnv): ClusterSettings {
  const set = readEnvironment(Variables, environment);
  const urls = readEnvironment(ServiceUrls, environment);
  const { drainSeconds = DRAIN_SECONDS, ...ofProcess } = processSettings(environment);
  return {
    ...ofProcess,
    drainSeconds,
    kafka: kafkaSettingsOf(environment),
    mongoUrl: set.BELAY_MONGO_URL,
    configFile: set.BELAY_CONFIG,
    host: set.BELAY_HOST,
    port: set.PORT,
    serviceUrls: Object.fromEntries(SERVICES.map((name) => [name, urls[urlVariableOf(name)]])),
  };
}
