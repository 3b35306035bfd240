import type { Alarm, Blobs, Journal, Key, StoreAdapter, Table } from '@belay/store';
import { count, type Tally } from './tally.ts';

type Collections = Pick<StoreAdapter, 'blobs' | 'journal' | 'table'>;

/** Counts what is written, and makes each write wait. */
export class CountingStore implements Collections {
  readonly blobs: Blobs;
  private writes: Tally = {};
  private alarmsCleared: Tally = {};
  /** Of the latest body under each key. */
  private readonly sizes = new Map<string, { collection: string; bytes: number }>();

  constructor(
    private readonly store: Collections,
    private readonly wait: () => Promise<void>,
  ) {
    this.blobs = {
      get: (refs) => store.blobs.get(refs),
      remove: (ranges) => store.blobs.remove(ranges),
      put: async (blobs) => {
        await this.note(
          'blobs',
          blobs.map(({ owner, hash, text }) => [`${owner} ${hash}`, text]),
        );
        return store.blobs.put(blobs);
      },
    };
  }

  reset(): void {
    [this.writes, this.alarmsCleared] = [{}, {}];
    this.sizes.clear();
  }

  counts(): Record<'writes' | 'alarmsCleared' | 'bytesStored', Tally> {
    const bytesStored: Tally = {};
    for (const { collection, bytes } of this.sizes.values()) count(bytesStored, collection, bytes);
    return { writes: this.writes, alarmsCleared: this.alarmsCleared, bytesStored };
  }

  journal(name: string): Journal {
    const journal = this.store.journal(name);
    return {
      ...journal,
      reschedule: (alarms) => journal.reschedule(this.cleared(name, alarms)),
      append: async (entries) => {
        await this.note(
          name,
          entries.map(({ id, version, body }) => [`${id} ${version}`, body]),
        );
        return journal.append(entries);
      },
    };
  }

  table<Index extends string>(name: string, indexes: readonly Index[]): Table<Index> {
    const table = this.store.table(name, indexes);
    return {
      ...table,
      reschedule: (alarms) => table.reschedule(this.cleared(name, alarms)),
      remove: (keys: Key[]) => {
        for (const { id } of keys) this.sizes.delete(`${name} ${id}`);
        return table.remove(keys);
      },
      put: async (rows) => {
        await this.note(
          name,
          rows.map(({ id, body }) => [id, body]),
        );
        return table.put(rows);
      },
    };
  }

  private cleared(collection: string, alarms: Alarm[]): Alarm[] {
    count(this.alarmsCleared, collection, alarms.length);
    return alarms;
  }

  private async note(collection: string, written: [key: string, body: string][]): Promise<void> {
    if (written.length === 0) return;
    count(this.writes, collection, written.length);
    for (const [key, body] of written)
      this.sizes.set(`${collection} ${key}`, { collection, bytes: Buffer.byteLength(body) });
    await this.wait();
  }
}
