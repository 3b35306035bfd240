import { isSpilled, LargeBodies } from './large-bodies.ts';
import { RecordFault } from './store-fault.ts';
import type { Alarms, Blobs, Journal, Key, Row, StoreAdapter, Table, Versioned } from './types.ts';

export interface ErasableTable<Index extends string = never> extends Table<Index> {
  /** For rows that are small now: removes what their large versions have left among the blobs. */
  forgetLargeBodies(keys: Key[]): Promise<void>;
}

export interface ErasableJournal extends Journal {
  /** Gives some entries of a stream new bodies, and leaves nothing of the old ones. Their alarms go. */
  replace(key: Key, entries: Versioned[]): Promise<void>;
}

/** What services use of either adapter. It moves a body that is too large into a blob and back, except for a read with `maxBytes`, which `isWhole` tells about. */
export class Store {
  readonly blobs: Blobs;

  constructor(private readonly adapter: StoreAdapter) {
    this.blobs = adapter.blobs;
  }

  journal(name: string): ErasableJournal {
    const journal = this.adapter.journal(name);
    const large = new LargeBodies(this.blobs, name);
    return {
      ...alarmsOf(journal),
      append: async (entries) => journal.append(await large.spill(entries)),
      ends: (after, limit) => journal.ends(after, limit),
      read: async (ranges, maxBytes) => {
        const found = await journal.read(ranges, maxBytes);
        if (maxBytes !== undefined) return found;
        for (const [i, range] of ranges.entries()) {
          for (const entry of found[i] ?? [])
            if (isSpilled(entry)) await large.refill(range, entry);
        }
        return found;
      },
      overwrite: async (ranges) => {
        await journal.overwrite(ranges);
        await large.remove(ranges.filter(({ limit }) => limit === undefined));
      },
      replace: async (key, entries) => {
        const rangeOf = ({ version }: Versioned) => ({ ...key, after: version - 1, limit: 1 });
        const old = (await journal.read(entries.map(rangeOf))).flat();
        const small = await large.spill(entries.map((entry) => ({ ...key, ...entry })));
        await journal.overwrite(small.map((entry) => ({ ...rangeOf(entry), body: entry.body })));
        const gone = old.filter(
          (was) => isSpilled(was) && small.every(({ body }) => body !== was.body),
        );
        await large.removeBodies(key, gone);
      },
    };
  }

  table<Index extends string = never>(
    name: string,
    indexes: readonly Index[] = [],
  ): ErasableTable<Index> {
    const table = this.adapter.table(name, indexes);
    const large = new LargeBodies(this.blobs, name);
    /** A later version takes the blob of an earlier one away. */
    async function refilled(key: Key, row: Row): Promise<Row | undefined> {
      try {
        if (isSpilled(row)) await large.refill(key, row);
        return row;
      } catch (error) {
        const [later] = await table.get([key]);
        if (later?.version === row.version) throw error;
        return later && refilled(key, later);
      }
    }
    return {
      ...alarmsOf(table),
      put: async (rows) => {
        const small = await large.spill(rows);
        const landed = await table.put(small);
        const spilled = small.filter((row, i) => landed[i] && isSpilled(row));
        // The write has landed, whatever becomes of this. The next large version tidies up.
        if (spilled.length > 0) await large.removeEarlier(spilled).catch(() => undefined);
        return landed;
      },
      get: async (keys, maxBytes) => {
        const rows = await table.get(keys, maxBytes);
        if (maxBytes !== undefined) return rows;
        for (const [i, key] of keys.entries()) {
          const row = rows[i];
          if (row && isSpilled(row)) rows[i] = await refilled(key, row);
        }
        return rows;
      },
      find: async (query) => {
        const rows = await table.find(query);
        for (const row of rows.filter(isSpilled)) {
          // Whoever decodes this row finds the fault, and the others are still read.
          const key = { tenant: query.tenant, id: row.id };
          Object.assign(row, await refilled(key, row).catch(unlessRecordFault));
        }
        return rows;
      },
      count: (...args) => table.count(...args),
      remove: async (keys) => {
        await table.remove(keys);
        await large.remove(keys);
      },
      forgetLargeBodies: (keys) => large.remove(keys),
    };
  }

  isReachable(): Promise<boolean> {
    return this.adapter.isReachable();
  }

  close(): Promise<void> {
    return this.adapter.close();
  }
}

function unlessRecordFault(error: unknown): undefined {
  if (!(error instanceof RecordFault)) throw error;
}

function alarmsOf(alarms: Alarms): Alarms {
  return {
    due: (now, limit) => alarms.due(now, limit),
    reschedule: (changes) => alarms.reschedule(changes),
  };
}
