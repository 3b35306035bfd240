import { INBOXES } from '@belay/messages';
import type { Admin, ITopicConfig } from 'kafkajs';
import { type Channel, CHANNELS } from '../bus.ts';
import type { KafkaSettings } from './connect.ts';

const MB = 2 ** 20;
/** They carry runs' content, which an erasure cannot take out of them. */
const PRIVATE_RETENTION_MS = 7 * 24 * 3_600_000;

export const channelTopic = (channel: Channel): string => `wakeups.${channel}`;

function wantedTopics({ topicPrefix, partitions }: KafkaSettings): ITopicConfig[] {
  const topic = (name: string, numPartitions: number, settings: object): ITopicConfig => ({
    topic: topicPrefix + name,
    numPartitions,
    configEntries: Object.entries(settings).map(([name, value]) => ({
      name,
      value: String(value),
    })),
  });
  return [
    ...['tasks', 'events'].map((name) => topic(name, partitions, { 'max.message.bytes': 8 * MB })),
    ...Object.keys(INBOXES).map((name) =>
      topic(name, partitions, {
        'max.message.bytes': 8 * MB,
        'retention.ms': PRIVATE_RETENTION_MS,
      }),
    ),
    // These two carry their content whole, so they must take more than any other topic.
    topic('results', partitions, { 'max.message.bytes': 32 * MB }),
    topic('dead-letters', 1, { 'max.message.bytes': 32 * MB }),
    ...CHANNELS.map((channel) => topic(channelTopic(channel), 1, { 'retention.ms': 600_000 })),
  ];
}

export async function createMissingTopics(admin: Admin, settings: KafkaSettings): Promise<void> {
  const existing = new Set(await admin.listTopics());
  const topics = wantedTopics(settings).filter(({ topic }) => !existing.has(topic));
  if (topics.length > 0) await admin.createTopics({ topics, waitForLeaders: false });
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
