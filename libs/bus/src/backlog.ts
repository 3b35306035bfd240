import { upgraded } from '@belay/messages';
import {
  type Count,
  digest,
  type ErasableTable,
  type Key,
  positionAt,
  type Store,
  type Table,
} from '@belay/store';
import type { Log } from '@belay/telemetry';
import type { Delivery, Topic } from './bus.ts';

const MESSAGES = { name: 'deferred_messages', format: 1 };
const LANES = { name: 'lanes', format: 1 };
/** After this, another replica takes a lane over. Both may then handle a message, as after any crash. */
const LEASE_MS = 10_000;
const RETRY_PARKED_MS = 5000;
/** A lane that is still parked rests this many times as long as its try took. */
const REST_FACTOR = 20;
/** A try may only seem long, as when the process was frozen or its clock was set. */
const LONGEST_REST_MS = 60_000;
const MESSAGES_IN_A_READ = 32;
const LANES_IN_A_SWEEP = 1000;

/** In `slow` a tenant's costly or many messages wait for their turn, with those that Kafka must not lose. In `parked` wait those that cannot be handled now. */
export interface Lane {
  tenant: string;
  topic: Topic;
  name: 'slow' | 'parked';
}

export interface Deferral {
  lane: Lane;
  /** Of its message. */
  id: string;
  delivery: Delivery;
}

export interface LaneHandler {
  /** Gives those that must stay. */
  handle(lane: Lane, batch: Delivery[]): Promise<Delivery[]>;
  onEmpty(lane: Lane): Promise<void>;
}

interface Lease {
  dueAt: number | null;
  owner?: string;
}

interface Clock {
  now(): number;
  token(): string;
}

const idOf = ({ topic, name }: Lane): string => `${topic} ${name}`;
const keyOf = (lane: Lane): Key => ({ tenant: lane.tenant, id: idOf(lane) });

/**
 * Messages that were taken off their topic and into the store, so that the topic can go on. One replica
 * at a time hands over each lane, in order.
 */
export class Backlog {
  private readonly messages: ErasableTable<'lane' | 'message'>;
  private readonly lanes: Table;
  private readonly handlers = new Map<Topic, LaneHandler>();
  private readonly draining = new Set<string>();
  private readonly owner: string;
  private added = 0;

  constructor(
    store: Store,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.messages = store.table(MESSAGES.name, ['lane', 'message']);
    this.lanes = store.table(LANES.name);
    this.owner = clock.token();
  }

  /** Gives a way to stop. What is left stays for another replica, or the next start. */
  serve(topic: Topic, handler: LaneHandler): () => void {
    this.handlers.set(topic, handler);
    return () => void this.handlers.delete(topic);
  }

  async add(deferrals: Deferral[]): Promise<void> {
    const now = this.clock.now();
    await this.messages.put(
      deferrals.map(({ lane, id, delivery }) => {
        const stored = { deferredAt: now, ...delivery, value: delivery.value?.toString() ?? null };
        return {
          tenant: lane.tenant,
          // An id names a message for its machine only, and a later one may say more under it.
          id: digest(`${idOf(lane)} ${id} ${delivery.value}`),
          version: 1,
          body: JSON.stringify({ v: MESSAGES.format, delivery: stored }),
          listing: {
            position: positionAt(now, positionAt(this.added++, this.owner)),
            keys: { lane: idOf(lane), message: digest(id) },
          },
        };
      }),
    );
    const lanes = new Map(deferrals.map(({ lane }) => [JSON.stringify(keyOf(lane)), lane]));
    await Promise.all([...lanes.values()].map((lane) => this.wake(lane, now)));
  }

  async has(lane: Lane): Promise<boolean> {
    return (await this.page(lane, 1)).length > 0;
  }

  /** Whether the message waits in any of the tenant's lanes. */
  async holds(tenant: string, id: string): Promise<boolean> {
    const query = { tenant, index: 'message' as const, anyOf: [digest(id)], limit: 1 };
    return (await this.messages.find(query)).length > 0;
  }

  counts(): Promise<Count[]> {
    return this.messages.count('lane');
  }

  /** Takes up the lanes that are due. */
  async sweep(): Promise<void> {
    if (this.handlers.size === 0) return;
    for (const { tenant, id } of await this.lanes.due(this.clock.now(), LANES_IN_A_SWEEP)) {
      const [topic, name] = id.split(' ') as [Topic, Lane['name']];
      this.drain({ tenant, topic, name });
    }
  }

  /** Its row changes in any case, so that a replica that has just found the lane empty looks again. */
  private async wake(lane: Lane, now: number): Promise<void> {
    const dueAt = lane.name === 'slow' ? now : now + RETRY_PARKED_MS;
    await this.change(lane, (lease) => (lease.dueAt === null ? { dueAt } : lease));
    if (lane.name === 'slow') this.drain(lane);
  }

  private drain(lane: Lane): void {
    const name = JSON.stringify(keyOf(lane));
    if (this.draining.has(name) || !this.handlers.has(lane.topic)) return;
    this.draining.add(name);
    void this.handOver(lane)
      .catch((err: unknown) => {
        if (this.handlers.has(lane.topic))
          this.log.warn({ err, ...lane }, 'deferred messages failed, and will be tried again');
      })
      .finally(() => this.draining.delete(name));
  }

  private async handOver(lane: Lane): Promise<void> {
    const began = this.clock.now();
    let lastKept: string | undefined;
    for (let handler; (handler = this.handlers.get(lane.topic));) {
      const now = this.clock.now();
      const version = await this.change(lane, ({ owner, dueAt }) =>
        owner === this.owner || (dueAt ?? Infinity) <= now
          ? { owner: this.owner, dueAt: now + LEASE_MS }
          : undefined,
      );
      if (!version) return;
      const rows = await this.page(lane, MESSAGES_IN_A_READ, lastKept);
      if (rows.length === 0) {
        const restMs = Math.max(
          RETRY_PARKED_MS,
          Math.min((now - began) * REST_FACTOR, LONGEST_REST_MS),
        );
        if (!lastKept) await handler.onEmpty(lane);
        if (await this.put(lane, version, { dueAt: lastKept ? now + restMs : null })) return;
        continue;
      }
      const kept = new Set(
        await handler.handle(
          lane,
          rows.map(({ delivery }) => delivery),
        ),
      );
      const gone = rows.filter(({ delivery }) => !kept.has(delivery));
      await this.messages.remove(gone.map(({ id }) => ({ tenant: lane.tenant, id })));
      if (kept.size > 0) lastKept = rows.at(-1)?.position;
    }
  }

  private async page(lane: Lane, limit: number, after?: string) {
    const rows = await this.messages.find({
      tenant: lane.tenant,
      index: 'lane',
      anyOf: [idOf(lane)],
      after,
      limit,
    });
    return rows.map(({ id, position, body }) => {
      const { delivery } = upgraded<{ delivery: Delivery }>(MESSAGES, JSON.parse(body));
      return { id, position, delivery };
    });
  }

  /** Gives the new version, or undefined if `next` wants no change. */
  private async change(
    lane: Lane,
    next: (lease: Lease) => Lease | undefined,
  ): Promise<number | undefined> {
    for (;;) {
      const [row] = await this.lanes.get([keyOf(lane)]);
      const lease = next(row ? upgraded<Lease>(LANES, JSON.parse(row.body)) : { dueAt: null });
      const before = row?.version ?? 0;
      if (!lease) return undefined;
      if (await this.put(lane, before, lease)) return before + 1;
    }
  }

  private async put(lane: Lane, before: number, lease: Lease): Promise<boolean | undefined> {
    const body = JSON.stringify({ ...lease, v: LANES.format });
    return (
      await this.lanes.put([{ ...keyOf(lane), version: before + 1, body, dueAt: lease.dueAt }])
    )[0];
  }
}
