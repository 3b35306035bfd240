import { BelayError, parseWith, type ServiceName, SERVICES } from '@belay/messages';
import { z } from 'zod';
import { KafkaSecurity } from './kafka-security.ts';
import { MongoUrl } from './mongo-url.ts';
import { refuseFile } from './yaml-file.ts';

const PORT_HINT = 'Give a port from 0 to 65535.';
export const Port = z.coerce
  .number(PORT_HINT)
  .int(PORT_HINT)
  .min(0, PORT_HINT)
  .max(65535, PORT_HINT);

const BROKERS_HINT = 'Set it to HOST:PORT, with commas between several.';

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

export interface ClusterSettings {
  kafka: { brokers: string[]; topicPrefix: string; partitions: number } & KafkaSecurity;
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

export function clusterSettings(environment: NodeJS.ProcessEnv): ClusterSettings {
  // Charts and compose files set a variable to nothing to leave it out.
  const given = Object.fromEntries(Object.entries(environment).filter(([, value]) => value));
  try {
    const [set, urls] = [parseWith(Variables, given), parseWith(ServiceUrls, given)];
    return {
      kafka: {
        brokers: set.BELAY_KAFKA_BROKERS,
        topicPrefix: set.BELAY_TOPIC_PREFIX,
        partitions: set.BELAY_KAFKA_PARTITIONS,
        ...parseWith(KafkaSecurity, given),
      },
      mongoUrl: set.BELAY_MONGO_URL,
      configFile: set.BELAY_CONFIG,
      host: set.BELAY_HOST,
      port: set.PORT,
      serviceUrls: Object.fromEntries(SERVICES.map((name) => [name, urls[urlVariableOf(name)]])),
    };
  } catch (error) {
    throw error instanceof BelayError ? refuseFile('The environment', error.errors ?? []) : error;
  }
}
