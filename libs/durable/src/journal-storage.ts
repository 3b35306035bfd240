import type { Format } from '@belay/messages';
import { isWhole, RecordFault, sizeOf } from '@belay/store';
import type { ErasableJournal, Journal, Key, Store, Versioned } from '@belay/store';
import { applyEvents, expired } from './decision.ts';
import type { Machine } from './machine.ts';
import { type SnapshotCodec, Snapshots } from './snapshots.ts';
import {
  type Change,
  type Known,
  type Loaded,
  loadOne,
  MAX_LOADED,
  readStored,
  type Storage,
  type Stored,
  Unreadable,
} from './storage.ts';

/** One decision, as the journal holds it. */
export interface Recorded<Event> {
  version: number;
  at: number;
  /** How many events came before it. */
  before: number;
  /** None, if it only records that earlier messages have left, or that something has expired. */
  events: Event[];
  /** What earlier events report may not have left, from the one after `published`. */
  carriesOver?: true;
  published?: number;
}

/** A read of so many entries, each cut at that size, cannot fill the heap. Larger ones are read singly. */
const [ENTRIES_IN_A_READ, SMALL_ENTRY_BYTES] = [2048, 32_000];
const STREAMS_IN_A_READ = 128;

/** Some entries of a journal. A large one is read only by `open`. */
export interface EntryPage<Event> {
  size: number;
  hasMore: boolean;
  /** If they are small. */
  entries?: Recorded<Event>[];
  open(): Promise<Recorded<Event>[]>;
}

type Evolving<State, Event> = Pick<
  Machine<State, never, Event>,
  keyof Format | 'evolve' | 'project' | 'expire'
>;

/** Keeps a machine as its history: one entry for each decision. */
export class JournalStorage<State, Event> implements Storage<State, Event> {
  readonly keepsOldAlarms = true;
  /** Hears of each entry that this process has appended. */
  onRecorded?: (key: Key, entry: Recorded<Event>) => void;
  private readonly journal: ErasableJournal;
  private readonly snapshots: Snapshots<State> | undefined;

  constructor(
    store: Store,
    private readonly machine: Evolving<State, Event>,
    snapshots?: SnapshotCodec<State>,
  ) {
    this.journal = store.journal(machine.name);
    this.snapshots = snapshots && new Snapshots(store, machine, snapshots);
  }

  get alarms(): Journal {
    return this.journal;
  }

  async history(key: Key, after: number, limit?: number): Promise<Recorded<Event>[]> {
    const [entries = []] = await this.journal.read([{ ...key, after, limit }]);
    return entries.map((entry) => this.read(entry));
  }

  /** For a reader that must not hold much at once: the next small entries, or else one large one. */
  async next(key: Key, after: number, limit: number): Promise<EntryPage<Event> | undefined> {
    const [entries = []] = await this.journal.read([{ ...key, after, limit }], SMALL_ENTRY_BYTES);
    const [first] = entries;
    if (!first) return undefined;
    const hasMore = (taken: number): boolean => taken < entries.length || taken === limit;
    if (!isWhole(first))
      return { size: sizeOf(first), hasMore: hasMore(1), open: () => this.history(key, after, 1) };
    const end = entries.findIndex((entry) => !isWhole(entry));
    const small = end < 0 ? entries : entries.slice(0, end);
    const size = small.reduce((sum, entry) => sum + sizeOf(entry), 0);
    const read = small.map((entry) => this.read(entry));
    return { size, hasMore: hasMore(small.length), entries: read, open: async () => read };
  }

  /** How many entries lie before the one that holds event `seq`, found by bisection. */
  async locate(key: Key, seq: number): Promise<number> {
    // No three entries in a row are without events.
    let low = 0;
    let high = 3 * (seq - 1);
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      const [[entry] = []] = await this.journal.read([{ ...key, after: middle, limit: 1 }]);
      if (entry && this.read(entry).before < seq) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  refresh(known: Known<State>[]): Promise<Stored<State>[]> {
    return Promise.all(known.map(({ key, base }) => loadOne(this, key, base)));
  }

  async load(known: Known<State>[]): Promise<Loaded<State>[]> {
    const starts = (await this.snapshots?.advance(known)) ?? known;
    const loaded: Loaded<State>[] = [];
    let room = MAX_LOADED;
    for (let at = 0; at < starts.length && room > 0; at += STREAMS_IN_A_READ) {
      const some = starts.slice(at, at + STREAMS_IN_A_READ);
      const limit = Math.floor(ENTRIES_IN_A_READ / some.length);
      const ranges = some.map(({ key, base }) => ({ ...key, after: base.version, limit }));
      const pages = await this.journal.read(ranges, SMALL_ENTRY_BYTES);
      for (const [i, one] of some.entries()) {
        const page = pages[i] ?? [];
        const latest =
          page.length === 0
            ? one.base
            : room > 0
              ? await this.catchUp(one, page, limit)
              : undefined;
        if (latest && latest !== one.base && 'weight' in latest) room -= latest.weight;
        loaded.push(latest);
      }
    }
    return loaded;
  }

  async commit(changes: Change<State, Event>[]): Promise<(Stored<State> | undefined)[]> {
    const { format: v } = this.machine;
    const entries = changes.map(({ key, base, events, now, dueAt, needsAlarm, published }) => ({
      tenant: key.tenant,
      id: key.id,
      version: base.version + 1,
      body: JSON.stringify({
        v,
        at: now,
        before: base.eventCount,
        events,
        carriesOver: published === undefined ? undefined : true,
        published,
      }),
      dueAt: needsAlarm ? dueAt : null,
    }));
    const landed = await this.journal.append(entries);
    return changes.map(({ key, base, events, state, now, unpublished }, i) => {
      if (!landed[i]) return undefined;
      const stored = {
        version: base.version + 1,
        state,
        unpublished,
        eventCount: base.eventCount + events.length,
        weight: Math.max(base.weight, entries[i]?.body.length ?? 0),
      };
      this.snapshots?.offer(key, stored);
      this.onRecorded?.(key, { version: stored.version, at: now, before: base.eventCount, events });
      return stored;
    });
  }

  /**
   * Puts `first` in place of a history, and `later` in any other entry. `evolve` must ignore that. With
   * `keepsFence`, every entry stays and one is added, so a replica that remembers any version meets it.
   */
  async erase(
    key: Key,
    [first, later]: [Event, Event],
    at: number,
    keepsFence: boolean,
  ): Promise<void> {
    const bodyOf = (event: Event): string =>
      JSON.stringify({ v: this.machine.format, at, before: 0, events: [event] });
    const body = bodyOf(later);
    if (keepsFence) {
      const { version } = await loadOne(this, key);
      await this.journal.append([{ ...key, version: version + 1, body }]);
    }
    await this.journal.overwrite([
      { ...key, after: 0, limit: 1, body: bodyOf(first) },
      { ...key, after: 1, body: keepsFence ? body : null },
    ]);
  }

  /** Replaces entries, to take something out of them. Each loses its alarm. */
  rewrite(key: Key, entries: Recorded<Event>[]): Promise<void> {
    const { format: v } = this.machine;
    return this.journal.replace(
      key,
      entries.map(({ version, ...entry }) => ({ version, body: JSON.stringify({ ...entry, v }) })),
    );
  }

  /** Replaces the snapshot with the latest state, for when it holds what has been erased since. */
  async renewSnapshot(key: Key): Promise<void> {
    for (let isSaved = false; this.snapshots && !isSaved;)
      isSaved = await this.snapshots.save(key, await loadOne<State>(this, key));
  }

  /** Past a fault it reads on, for the latest version. */
  private async catchUp(
    { key, base }: Known<State>,
    first: Versioned[],
    firstLimit: number,
  ): Promise<Stored<State> | Unreadable> {
    let latest: Stored<State> | Unreadable = base;
    for (let [page, limit] = [first, firstLimit]; ;) {
      for (const entry of page) {
        latest =
          latest instanceof Unreadable
            ? new Unreadable(latest.error, entry.version)
            : isWhole(entry)
              ? this.replay(key, latest, entry)
              : await this.replayLarge(key, latest, entry);
      }
      if (page.length < limit) return latest;
      limit = ENTRIES_IN_A_READ;
      [page = []] = await this.journal.read(
        [{ ...key, after: latest.version, limit }],
        SMALL_ENTRY_BYTES,
      );
    }
  }

  private async replayLarge(
    key: Key,
    base: Stored<State>,
    { version }: Versioned,
  ): Promise<Stored<State> | Unreadable> {
    try {
      const [[whole] = []] = await this.journal.read([{ ...key, after: version - 1, limit: 1 }]);
      // It has been erased meanwhile, and the next try reads what is left.
      if (whole?.version !== version) throw new Error('The journal changed while it was read.');
      return this.replay(key, base, whole);
    } catch (error) {
      if (!(error instanceof RecordFault)) throw error;
      return new Unreadable(error, version);
    }
  }

  private read({ version, body }: Versioned): Recorded<Event> {
    return { ...readStored<Omit<Recorded<Event>, 'version'>>(this.machine, body), version };
  }

  private replay(key: Key, base: Stored<State>, entry: Versioned): Stored<State> | Unreadable {
    try {
      const { version, at, before, events, carriesOver, published = 0 } = this.read(entry);
      const start = { ...base, state: expired(this.machine, base.state, at) };
      const { state, projected } = applyEvents(this.machine, start, events, { ...key, now: at });
      const carried = carriesOver && base.unpublished?.filter(({ seq }) => seq > published);
      return {
        version,
        state,
        unpublished: carried ? carried.concat(projected) : projected,
        eventCount: before + events.length,
        weight: Math.max(base.weight, entry.body.length),
      };
    } catch (error) {
      return new Unreadable(error, entry.version);
    }
  }
}
