import type { Key, Store, Table } from '@belay/store';
import type { Stored } from './storage.ts';

export interface SnapshotCodec<State> {
  everyVersions: number;
  /** The oldest format that `revive` takes. By default only the present one. */
  readsFrom?: number;
  /** Makes a state again from what `JSON.stringify` made of it. */
  revive(json: unknown): State;
}

/** Shortens the loading of a long journal. A lost snapshot costs time and nothing else. */
export class Snapshots<State> {
  private readonly table: Table;

  constructor(
    store: Store,
    private readonly machine: { name: string; format: number },
    private readonly codec: SnapshotCodec<State>,
  ) {
    this.table = store.table(`${machine.name}_snapshots`);
  }

  /** Moves each machine that is not cached forward to its snapshot. */
  async advance<Known extends { key: Key; base: Stored<State> }>(known: Known[]): Promise<Known[]> {
    if (known.every(({ base }) => base.version > 0)) return known;
    const rows = await this.table.get(known.map(({ key }) => key));
    return known.map((one, i) => {
      const row = rows[i];
      if (!row || one.base.version > 0) return one;
      return { ...one, base: this.revived(row.body) ?? one.base };
    });
  }

  /** One that is damaged or of another format needs no mending, since the journal gives the state again. */
  private revived(body: string): Stored<State> | undefined {
    try {
      const stored = JSON.parse(body) as Stored<unknown> & { v: number };
      const { format } = this.machine;
      if (stored.v > format || stored.v < (this.codec.readsFrom ?? format)) return undefined;
      // Earlier builds kept unsent reports in `untold`. Replaying the journal gives them again.
      if ((stored as { untold?: unknown[] }).untold?.length) return undefined;
      return { ...stored, state: this.codec.revive(stored.state) };
    } catch {
      return undefined;
    }
  }

  offer(key: Key, stored: Stored<State>): void {
    if (stored.version % this.codec.everyVersions === 0)
      this.save(key, stored).catch(() => undefined);
  }

  /** False if another was saved meanwhile. */
  async save(key: Key, stored: Stored<State>): Promise<boolean> {
    const [row] = await this.table.get([key]);
    const body = JSON.stringify({ ...stored, v: this.machine.format });
    const [isSaved] = await this.table.put([{ ...key, version: (row?.version ?? 0) + 1, body }]);
    return isSaved === true;
  }
}
