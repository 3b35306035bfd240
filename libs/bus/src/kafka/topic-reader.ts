import { setTimeout as sleep } from 'node:timers/promises';
import { INBOXES } from '@belay/messages';
import { Batcher } from '@belay/store';
import type { Log } from '@belay/telemetry';
import type { Batch, EachBatchPayload, KafkaMessage } from 'kafkajs';
import pTimeout from 'p-timeout';
import type { BatchHandler, Delivery, Topic } from '../bus.ts';
import type { Pace } from '../pace.ts';
import { persist } from '../persist.ts';
import { plain, unbundled } from './bundles.ts';

const UPKEEP_MS = 1000;
const STOP_LIMIT_MS = 5000;
/** A backlog comes in many batches, so that no handler holds it all or works for long. */
const MOST_IN_A_BATCH = 1000;
const BUSY_FROM = 2.5;
const REST_MS_A_MESSAGE = 2;
const LONGEST_REST_MS = 40;

function deliveriesOf(topic: Topic, batch: Batch, message: KafkaMessage): Delivery[] {
  const origin = `${batch.topic}/${batch.partition}/${message.offset}/${message.timestamp}`;
  const record = plain(message);
  const held = topic in INBOXES ? unbundled(record) : undefined;
  return (held ?? [record]).map(({ key, value, headers }, i) => ({
    topic,
    key,
    value,
    headers,
    origin: held ? `${origin}/${i}` : origin,
  }));
}

/** Whole records, with the last offset that they have in each partition. */
interface Share {
  deliveries: Delivery[];
  offsets: Map<number, string>;
}

/** Each is opened only when its turn comes, so a backlog stays as small as it was fetched. */
function* sharesOf(topic: Topic, batches: Batch[], most: number): Generator<Share> {
  let share: Share = { deliveries: [], offsets: new Map() };
  for (const batch of batches) {
    for (const message of batch.messages) {
      const deliveries = deliveriesOf(topic, batch, message);
      if (share.deliveries.length + deliveries.length > most) {
        yield share;
        share = { deliveries: [], offsets: new Map() };
      }
      for (const delivery of deliveries) share.deliveries.push(delivery);
      share.offsets.set(batch.partition, message.offset);
    }
    // A transaction's markers may follow the last message.
    share.offsets.set(batch.partition, batch.lastOffset());
  }
  yield share;
}

/**
 * Merges the partitions of one fetch into as few batches as may be. Offsets of handled batches are committed
 * once a second, off the critical path: a crash repeats up to a second of messages.
 */
export class TopicReader {
  private readonly batcher = new Batcher<Batch>((batches) => this.handle(batches), setImmediate);
  private readonly handled = new Map<number, string>();
  private readonly stopping = new AbortController();
  private readonly upkeep = setInterval(() => this.keepUp(), UPKEEP_MS).unref();
  private latest: EachBatchPayload | undefined;
  private usualBatch = 0;
  private handling: Promise<unknown> | undefined;

  constructor(
    private readonly topic: Topic,
    private readonly handler: BatchHandler,
    private readonly log: Log,
    private readonly pace?: Pace,
  ) {}

  take(payload: EachBatchPayload): Promise<void> {
    this.latest = payload;
    return this.batcher.add(payload.batch);
  }

  /** After a rebalance they may belong to another member, whose progress they would undo. */
  forgetOffsets(): void {
    this.handled.clear();
  }

  async stop(): Promise<void> {
    clearInterval(this.upkeep);
    this.stopping.abort();
    const finished = Promise.allSettled([this.handling]).then(() => this.commit());
    await pTimeout(finished, { milliseconds: STOP_LIMIT_MS }).catch(() => undefined);
  }

  private async handle(batches: Batch[]): Promise<undefined> {
    // It rejects only when it is stopped, and the batch then stays uncommitted.
    const handled = await (this.handling = this.handleInTurn(batches).catch(() => 0));
    this.handling = undefined;
    const restMs = this.restMsAfter(
      handled,
      batches.some((batch) => batch.offsetLag() !== '0'),
    );
    if (restMs > 0)
      await sleep(restMs, undefined, { signal: this.stopping.signal }).catch(() => undefined);
  }

  /** A fetch, a write and a send cost much the same for any batch, so a busy topic lets one gather. */
  private restMsAfter(handled: number, isBehind: boolean): number {
    this.usualBatch += (handled - this.usualBatch) / 4;
    if (isBehind) return 0;
    if (this.pace) return this.pace.restMs;
    const isWorthIt = this.usualBatch > BUSY_FROM && handled < MOST_IN_A_BATCH / 4;
    return isWorthIt ? Math.min(this.usualBatch * REST_MS_A_MESSAGE, LONGEST_REST_MS) : 0;
  }

  /** Gives the number of messages. */
  private async handleInTurn(batches: Batch[]): Promise<number> {
    const { signal } = this.stopping;
    const most = this.pace?.most ?? MOST_IN_A_BATCH;
    let count = 0;
    for (const { deliveries, offsets } of sharesOf(this.topic, batches, most)) {
      signal.throwIfAborted();
      const effort = { doing: `Handling ${this.topic}`, log: this.log, signal };
      if (deliveries.length > 0) await persist(effort, () => this.handler(deliveries));
      for (const [partition, offset] of offsets)
        this.handled.set(partition, String(BigInt(offset) + 1n));
      count += deliveries.length;
    }
    return count;
  }

  /** A failure here means a rebalance or an outage, which the fetch loop notices by itself. */
  private keepUp(): void {
    // kafkajs sends no heartbeat of its own while a handler runs.
    if (this.handling) this.latest?.heartbeat().catch(() => undefined);
    this.commit().catch(() => undefined);
  }

  private async commit(): Promise<void> {
    if (!this.latest || this.handled.size === 0) return;
    const partitions = [...this.handled].map(([partition, offset]) => ({ partition, offset }));
    this.handled.clear();
    const topics = [{ topic: this.latest.batch.topic, partitions }];
    // Unlike `consumer.commitOffsets`, this works during shutdown and spares an evicted consumer.
    await this.latest.commitOffsetsIfNecessary({ topics });
  }
}
