import type { Key, Listing, RowQuery, Store, Table } from '@belay/store';
import { type Change, readStored, type Storage, type Stored } from './storage.ts';

export interface RowOptions<State, Index extends string> {
  indexes: readonly Index[];
  /** Undefined keeps the row out of every index. */
  listing(state: State): Listing<Index> | undefined;
}

/** Keeps a machine's latest state in one row, where it can be found by its indexes. */
export class RowStorage<State, Index extends string = never> implements Storage<State, State> {
  readonly keepsOldAlarms = false;
  private readonly table: Table<Index>;

  constructor(
    store: Store,
    private readonly machine: { name: string; format: number },
    private readonly options?: RowOptions<State, Index>,
  ) {
    this.table = store.table(machine.name, options?.indexes);
  }

  get alarms(): Table<Index> {
    return this.table;
  }

  async find(query: RowQuery<Index>): Promise<{ position: string; state: State }[]> {
    const rows = await this.table.find(query);
    return rows.map(({ position, body }) => ({ position, state: this.read(body) }));
  }

  async refresh(known: { key: Key; base: Stored<State> }[]): Promise<Stored<State>[]> {
    const rows = await this.table.get(known.map(({ key }) => key));
    return known.map(({ base }, i) => {
      const row = rows[i];
      if (!row || row.version <= base.version) return base;
      const { version, body } = row;
      return { version, state: this.read(body), eventCount: 0, weight: body.length };
    });
  }

  async commit(changes: Change<State, State>[]): Promise<(Stored<State> | undefined)[]> {
    const rows = changes.map(({ key, base, state, dueAt }) => ({
      ...key,
      version: base.version + 1,
      body: JSON.stringify({ v: this.machine.format, state }),
      dueAt,
      listing: this.options?.listing(state),
    }));
    const landed = await this.table.put(rows);
    return rows.map(({ version, body }, i) =>
      landed[i]
        ? { version, state: changes[i]?.state, eventCount: 0, weight: body.length }
        : undefined,
    );
  }

  private read(body: string): State {
    return readStored<{ state: State }>(this.machine, body).state;
  }
}
