import type { Format, Page } from '@belay/messages';
import { isWhole, RecordFault, sizeOf } from '@belay/store';
import type {
  Count,
  ErasableTable,
  Key,
  Listing,
  RowQuery,
  RowWrite,
  Store,
  Stretch,
  Table,
  Versioned,
} from '@belay/store';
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

const ROWS_IN_A_READ = 1000;
const ROWS_IN_A_SEARCH = 10_000;

export interface RowOptions<State, Index extends string> {
  indexes: readonly Index[];
  /** Undefined keeps the row out of every index. */
  listing(state: State): Listing<Index> | undefined;
}

interface Found<State> {
  position: string;
  state: State;
}

/** Keeps a machine's latest state in one row, where it can be found by its indexes. */
export class RowStorage<State, Index extends string = never> implements Storage<State, State> {
  readonly keepsOldAlarms = false;
  onUnreadable?: (key: Key, unreadable: Unreadable) => void;
  private readonly table: ErasableTable<Index>;

  constructor(
    store: Store,
    private readonly machine: Format,
    private readonly options?: RowOptions<State, Index>,
  ) {
    this.table = store.table(machine.name, options?.indexes);
  }

  get alarms(): Table<Index> {
    return this.table;
  }

  /** For a sum, a check or an erasure, which a missing row would make wrong. It throws if one cannot be read. */
  async find(query: RowQuery<Index>): Promise<Found<State>[]> {
    const rows = await this.table.find(query);
    return rows.map(({ position, body }) => ({ position, state: this.read(body) }));
  }

  /** For rows that each stand alone. One that cannot be read is passed over. */
  async findReadable(query: RowQuery<Index>): Promise<Found<State>[]> {
    return (await this.findStored(query)).map(({ position, stored }) => ({
      position,
      state: stored.state as State,
    }));
  }

  /** Likewise, for rows that are about to change: `Host.learn` takes them. */
  async findStored(
    query: RowQuery<Index>,
  ): Promise<{ key: Key; position: string; stored: Stored<State> }[]> {
    const rows = await this.table.find(query);
    const found = rows.flatMap((row) => {
      const [key, stored] = [{ tenant: query.tenant, id: row.id }, this.decoded(row)];
      if (!(stored instanceof Unreadable)) return { key, position: row.position, stored };
      this.onUnreadable?.(key, stored);
      return [];
    });
    const limit = query.limit - found.length;
    if (rows.length < query.limit || limit === 0) return found;
    return [
      ...found,
      ...(await this.findStored({ ...query, after: rows.at(-1)?.position, limit })),
    ];
  }

  /**
   * A page of the rows that `wants` takes, up to the position `before`. It reads a bounded number, so
   * a page may be short and still have a `next`.
   */
  async search(
    { limit, before, ...query }: RowQuery<Index> & { before?: string },
    wants: (state: State) => boolean = () => true,
  ): Promise<Page<State>> {
    const items: State[] = [];
    let { after } = query;
    for (
      let read = 0, size = limit + 1;
      read < ROWS_IN_A_SEARCH;
      read += size, size = ROWS_IN_A_READ
    ) {
      const rows = await this.findReadable({ ...query, after, limit: size });
      for (const { position, state } of rows) {
        if (before !== undefined && (query.isReversed ? position <= before : position >= before))
          return { items, next: null };
        if (wants(state)) {
          if (items.length === limit) return { items, next: after ?? null };
          items.push(state);
        }
        after = position;
      }
      if (rows.length < size) return { items, next: null };
    }
    return { items, next: after ?? null };
  }

  /** Where a stretch ends that has at most `rows` rows of each value. Undefined if the index ends first. */
  async endOfStretch(
    query: Pick<RowQuery<Index>, 'tenant' | 'index' | 'anyOf' | 'after'>,
    rows: number,
  ): Promise<string | undefined> {
    const ends = query.anyOf.map((value) =>
      this.table.find({ ...query, anyOf: [value], skip: rows - 1, limit: 1 }),
    );
    return (await Promise.all(ends))
      .flat()
      .map(({ position }) => position)
      .sort()[0];
  }

  /** Of all the rows that have one of the values. */
  async idsOf(tenant: string, index: Index, anyOf: string[]): Promise<string[]> {
    const ids: string[] = [];
    for (let after: string | undefined = ''; after !== undefined;) {
      const rows = await this.table.find({ tenant, index, anyOf, after, limit: ROWS_IN_A_READ });
      ids.push(...rows.map(({ id }) => id));
      after = rows[ROWS_IN_A_READ - 1]?.position;
    }
    return ids;
  }

  count(index: Index, tenant?: string, stretch?: Stretch): Promise<Count[]> {
    return this.table.count(index, tenant, stretch);
  }

  /** Only for rows that no message can still be on its way to. */
  remove(keys: Key[]): Promise<void> {
    return this.table.remove(keys);
  }

  forgetLargeBodies(keys: Key[]): Promise<void> {
    return this.table.forgetLargeBodies(keys);
  }

  /** For a reader that hosts no machine. */
  async get(keys: Key[]): Promise<(State | undefined)[]> {
    return (await this.table.get(keys)).map((row) => row && this.read(row.body));
  }

  /** With its version, which is 0 if there is no row. */
  latest(key: Key): Promise<Stored<State>> {
    return loadOne(this, key);
  }

  async load(known: Known<State>[]): Promise<Loaded<State>[]> {
    const rows = await this.table.get(
      known.map(({ key }) => key),
      Math.floor(MAX_LOADED / known.length),
    );
    const loaded: Loaded<State>[] = [];
    let room = MAX_LOADED;
    for (const [i, { key, base }] of known.entries()) {
      const row = rows[i];
      if (!row || row.version <= base.version) loaded.push(base);
      else if (isWhole(row)) loaded.push(this.decoded(row));
      else if (room <= 0) loaded.push(undefined);
      else {
        room -= sizeOf(row);
        loaded.push((await this.loadWhole(key, row)) ?? base);
      }
    }
    return loaded;
  }

  /** For rows that are no machine's. Each is true if it was at the version before. */
  put(rows: { key: Key; version: number; state: State }[]): Promise<boolean[]> {
    return this.table.put(rows.map(({ key, version, state }) => this.rowOf(key, version, state)));
  }

  async commit(changes: Change<State, State>[]): Promise<(Stored<State> | undefined)[]> {
    const rows = changes.map(({ key, base, state, dueAt }) =>
      this.rowOf(key, base.version + 1, state, dueAt),
    );
    const landed = await this.table.put(rows);
    return rows.map(({ version, body }, i) =>
      landed[i]
        ? { version, state: changes[i]?.state, eventCount: 0, weight: body.length }
        : undefined,
    );
  }

  private rowOf(
    { tenant, id }: Key,
    version: number,
    state: State,
    dueAt: number | null = null,
  ): RowWrite<Index> {
    const body = JSON.stringify({ v: this.machine.format, state });
    return { tenant, id, version, body, dueAt, listing: this.options?.listing(state) };
  }

  private async loadWhole(key: Key, { version }: Versioned): Promise<Loaded<State>> {
    try {
      const [row] = await this.table.get([key]);
      return row && this.decoded(row);
    } catch (error) {
      if (!(error instanceof RecordFault)) throw error;
      return new Unreadable(error, version);
    }
  }

  private decoded({ version, body }: Versioned): Stored<State> | Unreadable {
    try {
      return { version, state: this.read(body), eventCount: 0, weight: body.length };
    } catch (error) {
      return new Unreadable(error, version);
    }
  }

  private read(body: string): State {
    return readStored<{ state: State }>(this.machine, body).state;
  }
}
