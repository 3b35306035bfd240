import { randomUUID } from 'node:crypto';
import { clusterSettings } from '@belay/config';
import { SERVICES } from '@belay/messages';
import { startOnCluster } from '@belay/runtime';
import { kafkaTopics } from './topics.ts';
import { times } from './waiting.ts';

const BEHIND_GATEWAY = SERVICES.filter((service) => service !== 'gateway');

/**
 * Two replicas of every service. The gateway sends all requests to the first, and Kafka gives half
 * of the work to the second.
 */
export async function startReplicas(stack) {
  const prefix = `${randomUUID()}.`;
  const settings = clusterSettings({
    BELAY_KAFKA_BROKERS: process.env.TEST_KAFKA_BROKER,
    BELAY_MONGO_URL: `${process.env.TEST_MONGO_URL}/${randomUUID()}`,
    BELAY_TOPIC_PREFIX: prefix,
    BELAY_CONFIG: stack.config,
    BELAY_HOST: '127.0.0.1',
    PORT: '0',
  });
  stack.serve = (services, changes) =>
    startOnCluster(services, { ...settings, adminKey: stack.adminKey, ...changes });
  stack.replicas = await times(2, () => stack.serve(BEHIND_GATEWAY));
  const serviceUrls = Object.fromEntries(
    BEHIND_GATEWAY.map((service) => [service, stack.replicas[0].url]),
  );
  const gateway = await stack.serve(['gateway'], { serviceUrls });
  stack.url = gateway.url;
  stack.stop = () => Promise.all([gateway, ...stack.replicas].map((runtime) => runtime.stop()));
  stack.topics = await kafkaTopics(process.env.TEST_KAFKA_BROKER, prefix);
}
