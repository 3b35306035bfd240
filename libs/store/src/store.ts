import { digest } from './digest.ts';
import type { Alarms, Blob, Blobs, Journal, Key, StoreAdapter, Table, Versioned } from './types.ts';

/** In characters. At three bytes each, this fits MongoDB's 16 MB document. */
const MAX_INLINE_BODY = 4_000_000;
/** No JSON text starts like this. */
const IN_BLOB = '@';

/** What services use of either adapter. It moves a body that is too large into a blob and back. */
export class Store {
  readonly blobs: Blobs;

  constructor(private readonly adapter: StoreAdapter) {
    this.blobs = adapter.blobs;
  }

  static async onMongo(url: string): Promise<Store> {
    // Imported late, so that the embedded runtime starts without mongoose.
    const { MongoStore } = await import('./mongo/mongo-store.ts');
    return new Store(await MongoStore.connect(url));
  }

  journal(name: string): Journal {
    const journal = this.adapter.journal(name);
    return {
      ...alarmsOf(journal),
      append: async (entries) => journal.append(await this.spill(entries)),
      read: async (ranges) => {
        const found = await journal.read(ranges);
        for (const [i, range] of ranges.entries()) {
          for (const entry of found[i] ?? []) if (isSpilled(entry)) await this.refill(range, entry);
        }
        return found;
      },
    };
  }

  table<Index extends string = never>(name: string, indexes: readonly Index[] = []): Table<Index> {
    const table = this.adapter.table(name, indexes);
    return {
      ...alarmsOf(table),
      put: async (rows) => table.put(await this.spill(rows)),
      get: async (keys) => {
        const rows = await table.get(keys);
        for (const [i, key] of keys.entries()) {
          const row = rows[i];
          if (row && isSpilled(row)) await this.refill(key, row);
        }
        return rows;
      },
      find: async (query) => {
        const rows = await table.find(query);
        for (const row of rows.filter(isSpilled)) {
          await this.refill({ tenant: query.tenant, id: row.id }, row);
        }
        return rows;
      },
    };
  }

  isReachable(): Promise<boolean> {
    return this.adapter.isReachable();
  }

  close(): Promise<void> {
    return this.adapter.close();
  }

  private async spill<Write extends Key & Versioned>(writes: Write[]): Promise<Write[]> {
    const blobs: Blob[] = [];
    const small = writes.map((write) => {
      if (write.body.length <= MAX_INLINE_BODY) return write;
      const hash = digest(write.body);
      blobs.push({ tenant: write.tenant, owner: write.id, hash, text: write.body });
      return { ...write, body: IN_BLOB + hash };
    });
    if (blobs.length > 0) await this.blobs.put(blobs);
    return small;
  }

  private async refill({ tenant, id }: Key, stored: Versioned): Promise<void> {
    const hash = stored.body.slice(IN_BLOB.length);
    const [text] = await this.blobs.get([{ tenant, owner: id, hash }]);
    if (text === undefined) throw new Error(`The blob ${hash} of ${tenant}/${id} is missing.`);
    stored.body = text;
  }
}

function isSpilled({ body }: Versioned): boolean {
  return body.startsWith(IN_BLOB);
}

function alarmsOf(alarms: Alarms): Alarms {
  return {
    due: (now, limit) => alarms.due(now, limit),
    reschedule: (changes) => alarms.reschedule(changes),
  };
}
