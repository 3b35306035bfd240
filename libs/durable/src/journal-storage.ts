import type { Format } from '@belay/messages';
import type { ErasableJournal, Journal, Key, OnPlaced, Store, Versioned } from '@belay/store';
import { applyEvents } from './decision.ts';
import type { Machine } from './machine.ts';
import { type SnapshotCodec, Snapshots } from './snapshots.ts';
import { type Change, NOTHING_STORED, readStored, type Storage, type Stored } from './storage.ts';

/** One decision, as the journal holds it. */
export interface Recorded<Event> {
  version: number;
  at: number;
  /** How many events came before it. */
  before: number;
  /** None, if it only records that earlier messages have left. */
  events: Event[];
  carriesOver?: true;
}

type Evolving<State, Event> = Pick<Machine<State, never, Event>, keyof Format | 'evolve' | 'tell'>;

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

  /** How many entries lie before the one that holds event `seq`, found by bisection. */
  async locate(key: Key, seq: number): Promise<number> {
    // No two entries in a row are without events.
    let low = 0;
    let high = 2 * (seq - 1);
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      const [entry] = await this.history(key, middle, 1);
      if (entry && entry.before < seq) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  async refresh(known: { key: Key; base: Stored<State> }[]): Promise<Stored<State>[]> {
    const starts = (await this.snapshots?.advance(known)) ?? known;
    const found = await this.journal.read(
      starts.map(({ key, base }) => ({ ...key, after: base.version })),
    );
    return starts.map(({ key, base }, i) =>
      (found[i] ?? []).reduce((stored, entry) => this.replay(key, stored, entry), base),
    );
  }

  async commit(
    changes: Change<State, Event>[],
    onPlaced?: OnPlaced,
  ): Promise<(Stored<State> | undefined)[]> {
    const { format: v } = this.machine;
    const entries = changes.map(({ key, base, events, now, dueAt, needsAlarm, carriesOver }) => ({
      tenant: key.tenant,
      id: key.id,
      version: base.version + 1,
      body: JSON.stringify({
        v,
        at: now,
        before: base.eventCount,
        events,
        carriesOver: carriesOver || undefined,
      }),
      dueAt: needsAlarm ? dueAt : null,
    }));
    const landed = await this.journal.append(entries, onPlaced);
    return changes.map(({ key, base, events, state, now, untold }, i) => {
      if (!landed[i]) return undefined;
      const stored = {
        version: base.version + 1,
        state,
        untold,
        eventCount: base.eventCount + events.length,
        weight: Math.max(base.weight, entries[i]?.body.length ?? 0),
      };
      this.snapshots?.offer(key, stored);
      this.onRecorded?.(key, { version: stored.version, at: now, before: base.eventCount, events });
      return stored;
    });
  }

  /**
   * Puts one event in place of a history. Its `evolve` must ignore whatever follows it. With
   * `keepsFence`, every entry stays and one is added, so a replica that remembers any version meets it.
   */
  async erase(key: Key, event: Event, at: number, keepsFence: boolean): Promise<void> {
    const body = JSON.stringify({ v: this.machine.format, at, before: 0, events: [event] });
    if (keepsFence) {
      const [{ version } = NOTHING_STORED] = await this.refresh([{ key, base: NOTHING_STORED }]);
      await this.journal.append([{ ...key, version: version + 1, body }]);
    }
    await this.journal.overwrite([
      { ...key, after: 0, limit: 1, body },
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
    for (let isSaved = false; this.snapshots && !isSaved;) {
      const [latest = NOTHING_STORED] = await this.refresh([{ key, base: NOTHING_STORED }]);
      isSaved = await this.snapshots.save(key, latest);
    }
  }

  private read({ version, body }: Versioned): Recorded<Event> {
    return { ...readStored<Omit<Recorded<Event>, 'version'>>(this.machine, body), version };
  }

  private replay(key: Key, base: Stored<State>, entry: Versioned): Stored<State> {
    const { version, at, before, events, carriesOver } = this.read(entry);
    const { state, news } = applyEvents(this.machine, base, events, { ...key, now: at });
    return {
      version,
      state,
      untold: carriesOver ? [...(base.untold ?? []), ...news] : news,
      eventCount: before + events.length,
      weight: Math.max(base.weight, entry.body.length),
    };
  }
}
