import { Batcher } from '@belay/store';
import type { Log } from '@belay/telemetry';
import type { Batch, EachBatchPayload, IHeaders } from 'kafkajs';
import pTimeout from 'p-timeout';
import type { BatchHandler, Delivery, Topic } from '../bus.ts';
import { persist } from '../persist.ts';

const UPKEEP_MS = 1000;
const STOP_LIMIT_MS = 5000;

function readHeaders(headers: IHeaders = {}): Record<string, string> {
  const texts: Record<string, string> = {};
  for (const [name, value] of Object.entries(headers)) {
    const last = Array.isArray(value) ? value.at(-1) : value;
    if (last) texts[name] = last.toString();
  }
  return texts;
}

function deliveriesOf(topic: Topic, batch: Batch): Delivery[] {
  return batch.messages.map(({ key, value, headers, offset, timestamp }) => ({
    topic,
    key: key?.toString() ?? null,
    value,
    headers: readHeaders(headers),
    origin: `${batch.topic}/${batch.partition}/${offset}/${timestamp}`,
  }));
}

/**
 * Merges the partitions of one fetch into one batch. Offsets of handled batches are committed
 * once a second, off the critical path: a crash repeats up to a second of messages.
 */
export class TopicReader {
  private readonly batcher = new Batcher<Batch>((batches) => this.handle(batches));
  private readonly handled = new Map<number, string>();
  private readonly stopping = new AbortController();
  private readonly upkeep = setInterval(() => this.keepUp(), UPKEEP_MS).unref();
  private latest: EachBatchPayload | undefined;
  private handling: Promise<unknown> | undefined;

  constructor(
    private readonly topic: Topic,
    private readonly handler: BatchHandler,
    private readonly log: Log,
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
    const { signal } = this.stopping;
    this.handling = persist(
      { doing: `Handling ${this.topic}`, log: this.log, signal },
      async () => {
        await this.handler(batches.flatMap((batch) => deliveriesOf(this.topic, batch)));
        for (const batch of batches) {
          this.handled.set(batch.partition, String(BigInt(batch.lastOffset()) + 1n));
        }
      },
    );
    // It rejects only when it is stopped, and the batch then stays uncommitted.
    await this.handling.catch(() => undefined);
    this.handling = undefined;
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
