import type { Bus, BusRecord, Delivery, Topic } from '@belay/bus';
import type { Faults } from './faults.ts';
import type { Life, World } from './world.ts';

const RETRY_MS = 200;

interface Reader {
  topic: Topic;
  life: Life;
  handler(batch: Delivery[]): Promise<void>;
  isBusy: boolean;
}

/** A bus that is worse than Kafka: any message may reach any replica, in any order, many times. */
export class Network {
  private waiting: Delivery[] = [];
  private readers: Reader[] = [];
  private sent = 0;

  constructor(
    private readonly world: World,
    private readonly faults: Faults,
  ) {}

  /** What lies in a topic that no service consumes. */
  unread(topic: Topic): Delivery[] {
    return this.waiting.filter((delivery) => delivery.topic === topic);
  }

  publish(records: BusRecord[]): void {
    const deliveries = records.map((record) => ({
      ...record,
      value: record.value === null ? null : Buffer.from(record.value),
      origin: String(this.sent++),
    }));
    // Only what Belay sends to itself can be rebuilt from the store.
    const mayBeLost = ({ topic }: Delivery): boolean =>
      !['tasks', 'results', 'events', 'traces'].includes(topic);
    this.offer(
      deliveries.filter((one) => !(mayBeLost(one) && this.world.chance(this.faults.rates.loss))),
    );
  }

  busOf(life: Life): Pick<Bus, 'send' | 'consume'> {
    return {
      send: (records) => this.faults.effect(life, async () => this.publish(records)),
      consume: async (topic, handler) => {
        this.readers = this.readers.filter((reader) => !reader.life.isOver);
        this.readers.push({ topic, life, handler, isBusy: false });
        this.offer([]);
        return { stop: async () => life.end() };
      },
    };
  }

  private offer(deliveries: Delivery[]): void {
    this.waiting.push(...deliveries);
    for (const reader of this.readers) {
      if (reader.isBusy || this.unread(reader.topic).length === 0) continue;
      reader.isBusy = true;
      this.world.soon(reader.life, () => this.deliver(reader));
    }
  }

  private deliver(reader: Reader): void {
    const { world } = this;
    const batch = this.unread(reader.topic)
      .filter(() => world.chance(0.7))
      .map((delivery) => ({ delivery, order: world.random() }))
      .sort((a, b) => a.order - b.order)
      .map(({ delivery }) => delivery);
    this.waiting = this.waiting.filter((delivery) => !batch.includes(delivery));

    const offerLater = (deliveries: Delivery[], ms: number): void =>
      void world.sleep(ms).then(() => this.offer(deliveries));
    const forget = reader.life.onEnd(() => offerLater(batch, RETRY_MS));
    void reader
      .handler(batch)
      .then(
        () => {
          const repeats = batch.filter(() => world.chance(this.faults.rates.duplicate));
          if (repeats.length > 0) offerLater(repeats, world.pick([0, 100, 20_000]));
        },
        () => offerLater(batch, RETRY_MS),
      )
      .then(() => {
        forget();
        reader.isBusy = false;
        this.offer([]);
      });
  }
}
