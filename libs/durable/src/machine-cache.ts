import { Batcher, type Key } from '@belay/store';
import { LRUCache } from 'lru-cache';
import type { Clock } from './clock.ts';
import type { Sending } from './sending.ts';
import { NOTHING_STORED, type Storage, type Stored, Unreadable } from './storage.ts';

const KEPT_MS = 30_000;
const KEPT_ONCE_OVER_MS = 2000;
/** In characters, with room for the largest tool result. As objects they take several times as much. */
const MAX_WEIGHT = 40 * 2 ** 20;
const MAX_WEIGHT_ONCE_OVER = 2 ** 20;
/** So that no more than 20,000 are kept. */
const LEAST_WEIGHT = Math.ceil(MAX_WEIGHT / 20_000);

export interface Cached<State> {
  stored: Stored<State>;
  /** What this process has sent, or is sending. Absent when it cannot know what was sent. */
  sent?: { ids: Set<string>; by: Sending };
}

/** Undefined if the read had no room for it. */
export type Fresh<State> = Cached<State> | Unreadable | undefined;

export const nameOf = ({ tenant, id }: Key): string => `${tenant}/${id}`;

/** Recently used machines. It may be stale, which a commit or a fresh read finds out. */
export class MachineCache<State, Event> {
  private readonly entries: LRUCache<string, Cached<State>>;
  private readonly reader: Batcher<Key, Fresh<State>>;
  private purgedAt = 0;

  constructor(
    private readonly storage: Storage<State, Event>,
    private readonly clock: Clock,
    private readonly isOver: (state: State) => boolean = () => false,
  ) {
    // A `max` would allocate room for every entry at once, in each host of a process.
    this.entries = new LRUCache({
      maxSize: MAX_WEIGHT,
      sizeCalculation: ({ stored }) => Math.max(stored.weight, LEAST_WEIGHT),
      ttl: KEPT_MS,
      ttlResolution: 0,
      perf: { now: () => clock.steady() },
    });
    this.reader = new Batcher(
      (keys) => this.refresh(keys),
      (task) => clock.soon(task),
    );
  }

  /** An unknown machine is taken to be new, which saves a read for each one that is. */
  guess(key: Key): Cached<State> {
    return this.entries.get(nameOf(key)) ?? { stored: NOTHING_STORED };
  }

  /** A fresh read, sharing a batch with others. */
  async read(key: Key): Promise<Cached<State> | Unreadable> {
    return (await this.reader.add(key)) ?? this.read(key);
  }

  async refresh(keys: Key[]): Promise<Fresh<State>[]> {
    const unique = [...new Map(keys.map((key) => [nameOf(key), key])).values()];
    const found = await this.storage.load(
      unique.map((key) => ({ key, base: this.guess(key).stored })),
    );
    const latest = new Map(
      unique.map((key, i) => {
        const one = found[i];
        return [nameOf(key), !one || one instanceof Unreadable ? one : this.learn(key, one)];
      }),
    );
    return keys.map((key) => latest.get(nameOf(key)));
  }

  /** Gives the later of what was read and what is kept. */
  learn(key: Key, stored: Stored<State>): Cached<State> {
    const cached = this.guess(key);
    return stored.version > cached.stored.version ? this.keep(key, { stored }) : cached;
  }

  keep(key: Key, cached: Cached<State>): Cached<State> {
    const name = nameOf(key);
    const { version, state, weight } = cached.stored;
    const isOver = state !== undefined && this.isOver(state);
    if (isOver && weight > MAX_WEIGHT_ONCE_OVER) this.entries.delete(name);
    else if (version >= (this.entries.peek(name)?.stored.version ?? 0))
      this.entries.set(name, cached, {
        ttl: isOver ? KEPT_ONCE_OVER_MS : KEPT_MS,
      });
    return cached;
  }

  /** It looks at every entry, so it is not done each time. */
  dropExpired(): void {
    if (this.clock.steady() - this.purgedAt < KEPT_ONCE_OVER_MS) return;
    this.purgedAt = this.clock.steady();
    this.entries.purgeStale();
  }
}
