import { setTimeout as sleep } from 'node:timers/promises';
import type { SqliteFile } from '@belay/store';
import type { Log } from '@belay/telemetry';
import { type BatchHandler, Bus, type BusRecord, type Channel } from '../bus.ts';
import type { Consumer, Pace, Topic } from '../bus.ts';
import { keepTrying } from '../retry.ts';
import { deliveriesOf, type Parcel, Parcels } from './parcels.ts';

const PRUNE_EVERY_MS = 3_600_000;
/** With larger ones a crowd of runs moves as one wave, and the main thread idles while that is written. */
const MOST_IN_A_BATCH = 128;

const sizeOf = (parcels: Parcel[]): number =>
  parcels.reduce((sum, { records }) => sum + records.length, 0);

function takeBatch(queue: Parcel[], most: number): Parcel[] {
  let records = 0;
  const end = queue.findIndex((parcel) => (records += parcel.records.length) > most);
  return queue.splice(0, end < 0 ? queue.length : Math.max(end, 1));
}

/**
 * Topics in the embedded runtime's file. A send does not wait for the disk: it gets there no later
 * than the acknowledgement or cleared alarm that follows it, so a crash repeats one or the other.
 */
export class EmbeddedBus extends Bus {
  private readonly parcels: Parcels;
  private readonly inboxes = new Map<Topic, (parcel: Parcel) => void>();
  private readonly listeners = new Set<{ channel: Channel; listener(text: string): void }>();
  private readonly unhandled = new Map<Topic, number>();
  private readonly pruning: NodeJS.Timeout;

  constructor(
    file: SqliteFile,
    private readonly log: Log,
  ) {
    super();
    this.parcels = new Parcels(file);
    this.parcels.prune();
    this.pruning = setInterval(() => this.parcels.prune(), PRUNE_EVERY_MS).unref();
  }

  async send(records: BusRecord[]): Promise<void> {
    for (const topic of new Set(records.map((record) => record.topic))) {
      const left = records.filter((record) => record.topic === topic);
      while (left.length > 0) {
        const parcel = this.parcels.add(topic, left.splice(0, MOST_IN_A_BATCH));
        this.inboxes.get(topic)?.(parcel);
      }
    }
  }

  async consume(topic: Topic, handler: BatchHandler, pace?: Pace): Promise<Consumer> {
    if (this.inboxes.has(topic)) throw new Error(`The topic ${topic} has a consumer already.`);
    const queue = this.parcels.backlog(topic);
    const count = (parcels: Parcel[], sign: 1 | -1): void => {
      this.unhandled.set(topic, (this.unhandled.get(topic) ?? 0) + sign * sizeOf(parcels));
    };
    this.unhandled.delete(topic);
    count(queue, 1);
    const stopping = new AbortController();
    const { signal } = stopping;
    let resume: (() => void) | undefined;
    this.inboxes.set(topic, (parcel) => {
      queue.push(parcel);
      count([parcel], 1);
      resume?.();
    });

    const handle = async (parcels: Parcel[]): Promise<void> => {
      await handler(parcels.flatMap(deliveriesOf));
      this.parcels.remove(parcels);
    };
    const serve = async (): Promise<void> => {
      while (!signal.aborted) {
        if (queue.length === 0) await new Promise<void>((resolve) => (resume = resolve));
        const parcels = takeBatch(queue, pace?.most ?? MOST_IN_A_BATCH);
        if (parcels.length === 0) continue;
        const isBehind = queue.length > 0;
        await keepTrying({ doing: `Handling ${topic}`, log: this.log, signal }, () =>
          handle(parcels),
        );
        count(parcels, -1);
        if (pace && !isBehind)
          await sleep(pace.restMs, undefined, { signal }).catch(() => undefined);
      }
      // A program that ends after its run may never start again, and its spans would reach no exporter.
      if (pace && queue.length > 0) await handle(takeBatch(queue, pace.most));
    };
    // It rejects only when it is stopped, and the batch then waits in the file.
    const served = serve().catch(() => undefined);

    return {
      stop: async () => {
        this.inboxes.delete(topic);
        stopping.abort();
        resume?.();
        await served;
      },
    };
  }

  broadcast(channel: Channel, text: string): void {
    for (const entry of this.listeners) if (entry.channel === channel) entry.listener(text);
  }

  async listen(channel: Channel, listener: (text: string) => void): Promise<Consumer> {
    const entry = { channel, listener };
    this.listeners.add(entry);
    return { stop: async () => void this.listeners.delete(entry) };
  }

  /** Whether the consumers have handled all that was sent to them. */
  isIdle(): boolean {
    return [...this.unhandled.values()].every((count) => count === 0);
  }

  isHealthy(): boolean {
    return true;
  }

  stalled(): string[] {
    return [];
  }

  async lag(): Promise<Map<Topic, number>> {
    return this.unhandled;
  }

  async close(): Promise<void> {
    clearInterval(this.pruning);
  }
}
