import { randomUUID } from 'node:crypto';
import { ConfigError, type KafkaSettings } from '@belay/config';
import type { Log } from '@belay/telemetry';
import type { Admin, Kafka } from 'kafkajs';
import pTimeout from 'p-timeout';
import { type BatchHandler, Bus, type BusRecord, type Channel } from '../bus.ts';
import type { Census, Consumer, Pace, Topic } from '../bus.ts';
import { keepTrying } from '../retry.ts';
import { type Connection, createKafka } from './client.ts';
import { GroupMember } from './group-member.ts';
import { loginOf } from './login.ts';
import { refuseMixedCluster } from './mixed-cluster.ts';
import { Progress } from './progress.ts';
import { refusalBehind } from './refusal.ts';
import { Sender } from './sender.ts';
import { TopicReader } from './topic-reader.ts';
import { censusOf, channelTopic, createMissingTopics, lagOf, partitionsOf } from './topics.ts';

/** A topic that was just created has no leader for a moment. */
const TRIES_FOR_A_NEW_TOPIC = 4;
/** Longer than a silent connection costs. */
const UNREADY_AFTER_MS = 20_000;
const SENT_AS_IT_IS: Record<string, string> = {
  plain: 'SASL PLAIN without TLS sends the password',
  oauthbearer: 'SASL OAUTHBEARER without TLS sends the token',
};

export class KafkaBus extends Bus {
  private readonly kafka: Kafka;
  private readonly admin: Admin;
  private readonly sender: Sender;
  private readonly members = new Set<GroupMember>();
  private readonly consumed = new Map<Topic, Progress>();
  private mending: Promise<void> | undefined;

  private constructor(
    private readonly settings: KafkaSettings,
    private readonly connection: Connection,
    private readonly log: Log,
  ) {
    super();
    this.kafka = createKafka(connection);
    this.admin = this.kafka.admin();
    this.sender = new Sender(this.kafka, settings.topicPrefix, log);
  }

  static async connect(settings: KafkaSettings, log: Log): Promise<KafkaBus> {
    const { brokers, tls } = settings;
    const exposed = tls ? undefined : SENT_AS_IT_IS[settings.sasl?.mechanism ?? ''];
    if (exposed) log.warn({}, `${exposed} in the clear. Set BELAY_KAFKA_TLS=true.`);
    const { sasl, tokens } = await loginOf(settings.sasl, log);
    const bus = new KafkaBus(settings, { brokers, tls, sasl, log }, log);
    const refused = new AbortController();
    const doing = `Connecting to Kafka at ${settings.brokers.join()}`;
    await keepTrying({ doing, log, signal: refused.signal }, async () => {
      try {
        // A login that breaks off for want of a token would look like a fault of the broker.
        await tokens?.get();
        await bus.admin.connect();
        await createMissingTopics(bus.admin, settings);
        await refuseMixedCluster(bus.admin, settings.topicPrefix);
        await bus.sender.connect();
      } catch (error) {
        const refusal =
          error instanceof ConfigError ? error : await refusalBehind(error as Error, settings);
        if (refusal) {
          await bus.close();
          refused.abort(refusal);
        }
        throw error;
      }
    });
    return bus;
  }

  send(records: BusRecord[]): Promise<void> {
    return this.sender.send(records).catch((error: unknown) => {
      void this.mendTopics();
      throw error;
    });
  }

  async consume(topic: Topic, handler: BatchHandler, pace?: Pace): Promise<Consumer> {
    const name = this.settings.topicPrefix + topic;
    const progress = new Progress();
    const attempt: BatchHandler = (batch) => {
      member.noteEffort();
      return progress.track(() => handler(batch));
    };
    const reader = new TopicReader(topic, attempt, this.log, pace);
    // A group for each topic, so that its members never differ in what they subscribe to.
    const member = this.memberOf(name, name, {
      onJoin: () => reader.forgetOffsets(),
      eachBatch: (payload) => reader.take(payload),
    });
    const membership = await this.join(member);
    this.consumed.set(topic, progress);
    return {
      stop: async () => {
        this.consumed.delete(topic);
        await reader.stop();
        await membership.stop();
      },
    };
  }

  broadcast(channel: Channel, text: string): void {
    const record = { topic: channelTopic(channel), key: null, value: text, headers: {} };
    this.sender.send([record]).catch(() => undefined);
  }

  async listen(channel: Channel, listener: (text: string) => void): Promise<Consumer> {
    const topic = this.settings.topicPrefix + channelTopic(channel);
    // A new group finds the end only after it has joined, and would miss what came meanwhile.
    const [end] = await keepTrying(
      { doing: `Reading the end of ${topic}`, log: this.log, quietFailures: TRIES_FOR_A_NEW_TOPIC },
      () => this.admin.fetchTopicOffsets(topic),
    );
    let offset = end?.high ?? '0';
    const member = this.memberOf(`${topic}.${randomUUID()}`, topic, {
      onJoin: (consumer) => consumer.seek({ topic, partition: 0, offset }),
      async eachBatch({ batch }) {
        offset = String(BigInt(batch.lastOffset()) + 1n);
        for (const { value } of batch.messages) if (value) listener(value.toString());
      },
    });
    return this.join(member);
  }

  isHealthy(): boolean {
    const work = [this.sender.progress, ...this.consumed.values()];
    return this.isInTouch() && work.every((one) => one.stuckForMs() < UNREADY_AFTER_MS);
  }

  stalled(limitMs: number): string[] {
    const members = [...this.members].filter((member) => member.isStalled(limitMs));
    const idle = members.map(({ group }) => group.topic.slice(this.settings.topicPrefix.length));
    // A batch that waits for Kafka waits out an outage, which no restart mends.
    if (!this.isInTouch() || this.sender.progress.stuckForMs() > limitMs / 10) return idle;
    const stuck = [...this.consumed].filter(([, progress]) => progress.stuckForMs() > limitMs);
    return [...idle, ...stuck.map(([topic]) => topic)];
  }

  async lag(): Promise<Map<Topic, number>> {
    const lags = [...this.consumed.keys()].map(
      async (topic) => [topic, await lagOf(this.admin, this.settings.topicPrefix + topic)] as const,
    );
    return new Map(await Promise.all(lags));
  }

  override census(topics: Topic[], before: number): Promise<Census[]> {
    const all = topics.map((topic) =>
      censusOf(this.admin, this.settings.topicPrefix, topic, before),
    );
    return Promise.all(all).catch((error: unknown) => {
      void this.mendTopics();
      throw error;
    });
  }

  async close(): Promise<void> {
    const mended = this.mending && pTimeout(this.mending, { milliseconds: 2000 });
    await Promise.allSettled([this.sender.close(), this.admin.disconnect(), mended]);
  }

  private isInTouch(): boolean {
    return [...this.members].every((member) => member.isHealthy());
  }

  /** Brokers that have lost their data have lost the topics too. */
  private mendTopics(): Promise<void> {
    const mend = async (): Promise<void> => {
      // One that has asked about a topic fails every request once that topic is gone.
      const admin = this.kafka.admin();
      try {
        await admin.connect();
        await createMissingTopics(admin, this.settings);
      } finally {
        await admin.disconnect();
      }
    };
    return (this.mending ??= mend()
      .catch(() => undefined)
      .finally(() => (this.mending = undefined)));
  }

  private memberOf(groupId: string, topic: string, hooks: GroupMember['hooks']): GroupMember {
    const group = {
      groupId,
      topic,
      log: this.log,
      countPartitions: () => partitionsOf(this.admin, topic),
      mendTopics: () => this.mendTopics(),
    };
    return new GroupMember(this.connection, group, hooks);
  }

  private async join(member: GroupMember): Promise<Consumer> {
    this.members.add(member);
    await member.start();
    return {
      stop: async () => {
        this.members.delete(member);
        await member.stop();
      },
    };
  }
}
