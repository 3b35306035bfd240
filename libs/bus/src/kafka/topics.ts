import { INBOXES } from '@belay/messages';
import type { Admin, ITopicConfig } from 'kafkajs';
import { type Channel, CHANNELS } from '../bus.ts';
import type { KafkaSettings } from './connect.ts';

const MB = 2 ** 20;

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
    ...['tasks', 'events', ...Object.keys(INBOXES)].map((name) =>
      topic(name, partitions, { 'max.message.bytes': 8 * MB }),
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
