import { hashesOf } from '../blob-range.ts';
import type {
  Alarm,
  Alarms,
  Blob,
  BlobRef,
  Blobs,
  Count,
  Journal,
  Key,
  Row,
  RowWrite,
  StoreAdapter,
  Table,
  Versioned,
} from '../types.ts';

const nameOf = ({ tenant, id }: Key): string => `${tenant}\0${id}`;
const blobNameOf = ({ tenant, owner, hash }: BlobRef): string => `${tenant}\0${owner}\0${hash}`;

/** For the simulator, which makes a store for each seed. It is no part of the package. */
export class MemoryStore implements StoreAdapter {
  readonly blobs = memoryBlobs();
  private readonly journals = new Map<string, Journal>();
  private readonly tables = new Map<string, Table<string>>();

  journal(name: string): Journal {
    if (!this.journals.has(name)) this.journals.set(name, memoryJournal());
    return this.journals.get(name) as Journal;
  }

  table<Index extends string>(name: string): Table<Index> {
    if (!this.tables.has(name)) this.tables.set(name, memoryTable());
    return this.tables.get(name) as Table<Index>;
  }

  async isReachable(): Promise<boolean> {
    return true;
  }

  async close(): Promise<void> {}
}

function memoryBlobs(): Blobs {
  const kept = new Map<string, Blob>();
  return {
    async put(blobs) {
      for (const blob of blobs) kept.set(blobNameOf(blob), blob);
    },
    get: async (refs) => refs.map((ref) => kept.get(blobNameOf(ref))?.text),
    async remove(ranges) {
      for (const range of ranges) {
        const [first, last] = hashesOf(range);
        for (const [name, { tenant, owner, hash }] of kept) {
          const isOwned = tenant === range.tenant && owner === range.owner;
          if (isOwned && hash >= first && hash <= last) kept.delete(name);
        }
      }
    },
  };
}

class AlarmList {
  private alarms: (Alarm & { dueAt: number })[] = [];

  readonly due: Alarms['due'] = async (now, limit) =>
    this.alarms
      .filter(({ dueAt }) => dueAt <= now)
      .sort((a, b) => a.dueAt - b.dueAt)
      .slice(0, limit)
      .map(({ tenant, id, dueAt }) => ({ tenant, id, dueAt }));

  add({ tenant, id, version, dueAt = null }: Key & Partial<Alarm> & { version: number }): void {
    if (dueAt !== null) this.alarms.push({ tenant, id, version, dueAt });
  }

  clearUpTo(write: Key & { version: number }): void {
    this.clear(write, (version) => version <= write.version);
  }

  clear({ tenant, id }: Key, isMeant: (version: number) => boolean = () => true): void {
    this.alarms = this.alarms.filter(
      (alarm) => alarm.id !== id || alarm.tenant !== tenant || !isMeant(alarm.version),
    );
  }
}

function memoryJournal(): Journal {
  const streams = new Map<string, Versioned[]>();
  const keys = new Map<string, Key>();
  const alarms = new AlarmList();
  const has = (key: Key & { version: number }): boolean =>
    streams.get(nameOf(key))?.some(({ version }) => version === key.version) ?? false;

  return {
    append: async (entries) =>
      entries.map((entry) => {
        if (has(entry)) return false;
        const stream = streams.get(nameOf(entry)) ?? [];
        const { version, body } = entry;
        stream.splice(stream.findLastIndex((one) => one.version < version) + 1, 0, {
          version,
          body,
        });
        streams.set(nameOf(entry), stream);
        keys.set(nameOf(entry), { tenant: entry.tenant, id: entry.id });
        alarms.add(entry);
        return true;
      }),
    read: async (ranges) =>
      ranges.map((range) =>
        (streams.get(nameOf(range)) ?? [])
          .filter(({ version }) => version > range.after)
          .slice(0, range.limit)
          .map((entry) => ({ ...entry })),
      ),
    ends: async (after, limit) =>
      [...keys]
        .filter(([name]) => !after || name < nameOf(after))
        .sort(([a], [b]) => (a < b ? 1 : -1))
        .flatMap(([name, key]) =>
          (streams.get(name) ?? []).slice(-1).map(({ version }) => ({ ...key, version })),
        )
        .slice(0, limit),
    async overwrite(ranges) {
      for (const { after, limit = Infinity, body, ...key } of ranges) {
        const isMeant = (version: number): boolean => version > after && version <= after + limit;
        const stream = (streams.get(nameOf(key)) ?? []).flatMap((entry) => {
          if (!isMeant(entry.version)) return entry;
          return body === null ? [] : { ...entry, body };
        });
        streams.set(nameOf(key), stream);
        alarms.clear(key, isMeant);
      }
    },
    due: alarms.due,
    async reschedule(changes) {
      for (const alarm of changes) {
        alarms.clearUpTo(alarm);
        if (has(alarm)) alarms.add(alarm);
      }
    },
  };
}

function memoryTable(): Table<string> {
  const rows = new Map<string, RowWrite<string>>();
  const alarms = new AlarmList();
  const viewOf = ({ id, version, body, listing }: RowWrite<string>): Row => ({
    id,
    version,
    body,
    position: listing?.position ?? '',
  });

  return {
    put: async (writes) =>
      writes.map((write) => {
        const before = rows.get(nameOf(write));
        if (before && before.version !== write.version - 1) return false;
        rows.set(nameOf(write), write);
        alarms.clearUpTo(write);
        alarms.add(write);
        return true;
      }),
    get: async (keys) =>
      keys.map((key) => {
        const row = rows.get(nameOf(key));
        return row && viewOf(row);
      }),
    async find({ tenant, index, anyOf, after, through, text, isReversed, skip = 0, limit }) {
      const precedes = (a: string, b: string): boolean => (isReversed ? a > b : a < b);
      return [...rows.values()]
        .filter((row) => row.tenant === tenant)
        .filter(({ listing }) => anyOf.some((value) => value === listing?.keys[index]))
        .map(viewOf)
        .filter(({ position }) => !after || precedes(after, position))
        .filter(({ position }) => !through || !precedes(through, position))
        .filter(
          ({ body }) =>
            !text || text.all.every((one) => body.includes(one)) || !body.includes(text.orLacks),
        )
        .sort((a, b) => (precedes(a.position, b.position) ? -1 : 1))
        .slice(skip, skip + limit);
    },
    async count(index, wanted, { after = '', before } = {}) {
      const counts = new Map<string, Count>();
      for (const { tenant, listing } of rows.values()) {
        const value = listing?.keys[index];
        if (value === undefined || tenant !== (wanted ?? tenant)) continue;
        const { position = '' } = listing ?? {};
        if (position <= after || (before !== undefined && position >= before)) continue;
        const name = nameOf({ tenant, id: value });
        counts.set(name, { tenant, value, rows: (counts.get(name)?.rows ?? 0) + 1 });
      }
      return [...counts.values()];
    },
    async remove(keys) {
      for (const key of keys) {
        rows.delete(nameOf(key));
        alarms.clear(key);
      }
    },
    due: alarms.due,
    async reschedule(changes) {
      for (const alarm of changes) {
        if (rows.get(nameOf(alarm))?.version !== alarm.version) continue;
        alarms.clearUpTo(alarm);
        alarms.add(alarm);
      }
    },
  };
}
