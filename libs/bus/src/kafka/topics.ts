import type { KafkaSettings } from '@belay/config';
import { INBOXES } from '@belay/messages';
import type { Admin, ITopicConfig } from 'kafkajs';
import { type Census, type Channel, CHANNELS, type Topic } from '../bus.ts';

/** The most that Confluent Cloud and MSK Serverless allow on every kind of cluster. */
const MAX_MESSAGE_BYTES = 8 * 2 ** 20;
/** They carry runs' content, which an erasure cannot take out of them. */
const PRIVATE_RETENTION_MS = 7 * 24 * 3_600_000;
const BROKERS_DEFAULT = -1;
/** Confluent Cloud takes no other, and may refuse a request that leaves the choice to it. */
const MANAGED_FACTOR = 3;
const BAD_FACTOR = 'INVALID_REPLICATION_FACTOR';
const BAD_POLICY = 'POLICY_VIOLATION';

export const channelTopic = (channel: Channel): string => `wakeups.${channel}`;

/** Managed hosts refuse most settings of a topic. These two are among the few that they take. */
export function wantedTopics(settings: KafkaSettings): ITopicConfig[] {
  const { topicPrefix, partitions, maxMessageBytes = MAX_MESSAGE_BYTES } = settings;
  const topic = (name: string, numPartitions: number, entries: object): ITopicConfig => ({
    topic: topicPrefix + name,
    numPartitions,
    configEntries: Object.entries(entries).map(([name, value]) => ({ name, value: String(value) })),
  });
  const size = { 'max.message.bytes': maxMessageBytes };
  return [
    ...['tasks', 'results', 'events'].map((name) => topic(name, partitions, size)),
    topic('dead-letters', 1, size),
    ...Object.keys(INBOXES).map((name) =>
      topic(name, partitions, { ...size, 'retention.ms': PRIVATE_RETENTION_MS }),
    ),
    ...CHANNELS.map((channel) => topic(channelTopic(channel), 1, { 'retention.ms': 600_000 })),
  ];
}

function isRefusedFor(error: unknown, ...types: string[]): boolean {
  const { errors = [] } = error as { errors?: { type: string }[] };
  return errors.some(({ type }) => types.includes(type));
}

export async function createMissingTopics(admin: Admin, settings: KafkaSettings): Promise<void> {
  const existing = new Set(await admin.listTopics());
  const missing = wantedTopics(settings).filter(({ topic }) => !existing.has(topic));
  if (missing.length === 0) return;
  const create = (replicationFactor: number): Promise<boolean> =>
    admin.createTopics({
      topics: missing.map((topic) => ({ ...topic, replicationFactor })),
      waitForLeaders: false,
    });
  try {
    await create(settings.replicationFactor ?? BROKERS_DEFAULT);
  } catch (error) {
    if (!settings.replicationFactor && isRefusedFor(error, BAD_FACTOR, BAD_POLICY)) {
      try {
        await create(MANAGED_FACTOR);
        return;
      } catch (again) {
        // Where three copies cannot be had, the first refusal says more.
        if (!isRefusedFor(again, BAD_FACTOR)) throw again;
      }
    }
    if (!isRefusedFor(error, BAD_FACTOR)) throw error;
    // The other brokers may still be starting, so this is waited out.
    throw new Error(
      'Kafka has too few brokers for the copies of a topic. Start more, or lower BELAY_KAFKA_REPLICATION_FACTOR.',
      { cause: error },
    );
  }
}

export async function partitionsOf(admin: Admin, topic: string): Promise<number> {
  const { topics } = await admin.fetchTopicMetadata({ topics: [topic] });
  return topics[0]?.partitions.length || 1;
}

/** Of the group that has the topic's name. */
export async function lagOf(admin: Admin, topic: string): Promise<number> {
  const [ends, [group]] = await Promise.all([
    admin.fetchTopicOffsets(topic),
    admin.fetchOffsets({ groupId: topic, topics: [topic] }),
  ]);
  return ends.reduce((sum, { partition, low, high }) => {
    const committed = group?.partitions.find((one) => one.partition === partition)?.offset ?? low;
    return sum + Math.max(0, Number(high) - Math.max(Number(committed), Number(low)));
  }, 0);
}

export async function censusOf(
  admin: Admin,
  prefix: string,
  name: Topic,
  before: number,
): Promise<Census> {
  const topic = prefix + name;
  const ends = await admin.fetchTopicOffsetsByTimestamp(topic, before);
  // The readers of a public topic are not ours to ask about.
  const [group] =
    name in INBOXES ? await admin.fetchOffsets({ groupId: topic, topics: [topic] }) : [];
  const committed = new Map(group?.partitions.map((one) => [one.partition, Number(one.offset)]));
  return {
    count: ends.reduce((sum, { offset }) => sum + Number(offset), 0),
    isRead: ends.every(
      ({ partition, offset }) => Number(offset) <= Math.max(0, committed.get(partition) ?? 0),
    ),
  };
}
