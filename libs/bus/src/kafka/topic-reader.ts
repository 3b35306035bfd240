import { setTimeout as sleep } from 'node:timers/promises';
import { Batcher } from '@belay/store';
import type { Log } from '@belay/telemetry';
import type { Batch, EachBatchPayload } from 'kafkajs';
import pTimeout from 'p-timeout';
import type { BatchHandler, Delivery, Pace, Topic } from '../bus.ts';
import { keepTrying } from '../retry.ts';
import { deliveriesOf } from './records.ts';

const UPKEEP_MS = 1000;
const STOP_LIMIT_MS = 5000;
/** A backlog comes in many batches, so that no handler holds it all or works for long. */
const MOST_IN_A_BATCH = 1000;

interface Fetched {
  batch: Batch;
  generation: number;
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
  private readonly batcher = new Batcher<Fetched>((fetched) => this.handle(fetched), setImmediate);
  private readonly handled = new Map<number, string>();
  private readonly stopping = new AbortController();
  private readonly upkeep = setInterval(() => this.keepUp(), UPKEEP_MS).unref();
  private latest: EachBatchPayload | undefined;
  /** Ends the fetch whose batches wait for their turn. */
  private readonly fetches: (() => void)[] = [];
  /** Counts the rebalances. */
  private generation = 0;
  private handling: Promise<unknown> | undefined;

  constructor(
    private readonly topic: Topic,
    private readonly handler: BatchHandler,
    private readonly log: Log,
    private readonly pace?: Pace,
  ) {}

  /** Resolves once the batch is being handled, so that the next is fetched meanwhile. */
  take(payload: EachBatchPayload): Promise<void> {
    this.latest = payload;
    void this.batcher.add({ batch: payload.batch, generation: this.generation });
    return new Promise((resume) => this.fetches.push(resume));
  }

  /** After a rebalance they may belong to another member, whose progress they would undo. */
  forgetOffsets(): void {
    this.handled.clear();
    this.generation++;
  }

  async stop(): Promise<void> {
    clearInterval(this.upkeep);
    this.stopping.abort();
    const finished = Promise.allSettled([this.handling]).then(() => this.commit());
    await pTimeout(finished, { milliseconds: STOP_LIMIT_MS }).catch(() => undefined);
  }

  private async handle(fetched: Fetched[]): Promise<undefined> {
    for (const resume of this.fetches.splice(0)) resume();
    const { generation, pace, stopping } = this;
    const batches = fetched.flatMap((one) => (one.generation === generation ? one.batch : []));
    // It rejects only when it is stopped, and the batch then stays uncommitted.
    await (this.handling = this.handleInTurn(batches, generation).catch(() => undefined));
    this.handling = undefined;
    if (pace && batches.every((batch) => batch.offsetLag() === '0'))
      await sleep(pace.restMs, undefined, { signal: stopping.signal }).catch(() => undefined);
  }

  private async handleInTurn(batches: Batch[], generation: number): Promise<void> {
    const { signal } = this.stopping;
    const most = this.pace?.most ?? MOST_IN_A_BATCH;
    for (const { deliveries, offsets } of sharesOf(this.topic, batches, most)) {
      signal.throwIfAborted();
      const effort = { doing: `Handling ${this.topic}`, log: this.log, signal };
      if (deliveries.length > 0) await keepTrying(effort, () => this.handler(deliveries));
      // The group fetches these again, from where it was committed.
      if (generation !== this.generation) return;
      for (const [partition, offset] of offsets)
        this.handled.set(partition, String(BigInt(offset) + 1n));
    }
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
