import { crc32 } from 'node:zlib';
import { INBOXES } from '@belay/messages';
import { Batcher } from '@belay/store';
import type { Log } from '@belay/telemetry';
import kafkajs, { type ICustomPartitioner, type Kafka, type Producer } from 'kafkajs';
import pTimeout from 'p-timeout';
import type { Packable } from '../packing.ts';
import { abridged } from './abridged.ts';
import { Progress } from './progress.ts';

/** kafkajs neither splits nor retries a batch that is over the broker's limit. */
const MAX_SEND_BYTES = 900_000;
/** A broker hangs up on a request of 100 MB, and a reader must hold a record whole, however well it packs. */
const MAX_RECORD_BYTES = 32 * 2 ** 20;
const RECORD_OVERHEAD_BYTES = 100;
const SEND_LIMIT_MS = 30_000;

const { GZIP, None } = kafkajs.CompressionTypes;

type Addressed = Packable & { topic: string };
type Send = Map<string, Packable[]>;

function sizeOf({ key, value, headers }: Addressed): number {
  let bytes = RECORD_OVERHEAD_BYTES + Buffer.byteLength(key ?? '') + Buffer.byteLength(value ?? '');
  for (const name in headers)
    bytes += Buffer.byteLength(name) + Buffer.byteLength(headers[name] ?? '');
  return bytes;
}

/** A record that is too large to share a send stands alone in the list. */
function splitBySize(records: Addressed[]): (Send | Addressed)[] {
  const sends: (Send | Addressed)[] = [];
  let current: Send = new Map();
  let bytes = Infinity;
  for (const record of records) {
    const size = sizeOf(record);
    if (size > MAX_SEND_BYTES) {
      sends.push(record);
      bytes = Infinity;
      continue;
    }
    if (bytes + size > MAX_SEND_BYTES) {
      sends.push((current = new Map()));
      bytes = 0;
    }
    bytes += size;
    if (!current.get(record.topic)?.push(record)) current.set(record.topic, [record]);
  }
  return sends;
}

function isTooLarge(error: unknown): boolean {
  const { type = '' } = error as { type?: string };
  return ['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE'].includes(type);
}

class LateSend extends Error {}

/** p-timeout takes two stack traces for each call, and a send is too frequent for that. */
function inTime(sending: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new LateSend('Kafka did not acknowledge a send in time.'));
    const timer = setTimeout(giveUp, SEND_LIMIT_MS);
    void sending.then(resolve, reject).then(() => clearTimeout(timer));
  });
}

/** For private topics, which need not use Java's hash. That one is slow in kafkajs. */
const partitionOf = (key: string | null, count: number): number =>
  count === 1 ? 0 : crc32(key ?? '') % count;

/** Sends one batch at a time, since concurrent sends overtake each other. */
export class Sender {
  readonly progress = new Progress();
  private producer: Producer;
  private isConnected = false;
  private readonly batcher = new Batcher<Addressed[]>(
    (lists) => this.progress.track(() => this.produce(lists.flat())),
    setImmediate,
  );

  constructor(
    private readonly kafka: Kafka,
    private readonly topicPrefix: string,
    private readonly log: Log,
  ) {
    this.producer = this.newProducer();
  }

  async connect(): Promise<void> {
    await this.producer.connect();
    this.isConnected = true;
  }

  send(records: Addressed[]): Promise<void> {
    return this.batcher.add(records);
  }

  async close(): Promise<void> {
    await pTimeout(this.send([]), { milliseconds: 2000 }).catch(() => undefined);
    await pTimeout(this.producer.disconnect(), { milliseconds: 2000 });
  }

  private newProducer(): Producer {
    // Never `idempotent`: in kafkajs that loses messages. Consumers drop duplicates instead.
    return this.kafka.producer({
      allowAutoTopicCreation: false,
      // A topic that was just made may take seconds to get its leaders.
      retry: { retries: 8 },
      createPartitioner: () => this.partitioner(),
    });
  }

  /** On a public topic it is Java's, as other programs expect. */
  private partitioner(): ReturnType<ICustomPartitioner> {
    const asJava = kafkajs.Partitioners.DefaultPartitioner();
    return (record) => {
      const count = record.partitionMetadata.length;
      const topic = record.topic.slice(this.topicPrefix.length);
      if (!(topic in INBOXES)) return count === 1 ? 0 : asJava(record);
      return partitionOf(record.message.key as string | null, count);
    };
  }

  private async produce(records: Addressed[]): Promise<undefined> {
    try {
      for (const send of splitBySize(records)) {
        if (!this.isConnected) await this.connect();
        await (send instanceof Map ? this.sendBatch(send) : this.sendLarge(send));
      }
    } catch (error) {
      if (error instanceof LateSend) this.replaceProducer();
      throw error;
    }
  }

  /** Whatever held it up, a new one has none of its connections, locks or metadata. */
  private replaceProducer(): void {
    this.producer.disconnect().catch(() => undefined);
    this.producer = this.newProducer();
    this.isConnected = false;
  }

  private sendBatch(send: Send, compression = None): Promise<unknown> {
    const topicMessages = [...send].map(([topic, messages]) => ({
      topic: this.topicPrefix + topic,
      messages,
    }));
    return inTime(this.producer.sendBatch({ topicMessages, acks: -1, compression }));
  }

  /**
   * The broker's answer is the only sure word on a topic's limit, since anyone may have made or changed the topic.
   * The limit counts compressed bytes, and every client reads gzip.
   */
  private async sendLarge(record: Addressed): Promise<void> {
    const { topic } = record;
    const bytes = sizeOf(record);
    for (const compression of bytes > MAX_RECORD_BYTES ? [] : [None, GZIP]) {
      try {
        await this.sendBatch(new Map([[topic, [record]]]), compression);
        return;
      } catch (error) {
        if (!isTooLarge(error)) throw error;
      }
    }
    const small = abridged(topic, record);
    if (!small) {
      throw new Error(
        `${this.topicPrefix}${topic} does not take a message of ${bytes} bytes. Raise its max.message.bytes.`,
      );
    }
    await this.sendBatch(new Map([[topic, [small]]]));
    const runId = topic === 'results' ? record.key : undefined;
    this.log.warn(
      { topic, bytes, runId, origin: record.headers.origin },
      'a message was too large for its topic, and went without its bulk, which the API still gives',
    );
  }
}
