import type { Alarms, StoreAdapter, Versioned } from '@belay/store';
import type { Faults } from './faults.ts';
import type { WatchedStore } from './watched-store.ts';
import type { Life } from './world.ts';

/** Where the others are put aside. */
const SIDINGS = ['parked', 'lanes', 'deferred_messages'];

/** One process's connection to the store, with the world deciding when each call happens. */
export function faultyStore(store: WatchedStore, faults: Faults, life: Life): StoreAdapter {
  const alarmsOf = (name: string, alarms: Alarms): Alarms => ({
    // The answer that there is no alarm at all comes late, which spares the steps of idle sweeps.
    due: (now, limit) =>
      store.alarmed.has(name)
        ? faults.read(life, () => alarms.due(now, limit))
        : new Promise((answer) =>
            store.onFirstAlarm(name, () => faults.world.soon(life, () => answer([]))),
          ),
    reschedule: (changes) => faults.effect(life, () => alarms.reschedule(changes)),
  });
  const asRead = <Stored extends Versioned>(
    name: string,
    key: { id: string } | undefined,
    stored: Stored,
  ): Stored => (SIDINGS.includes(name) ? stored : faults.asRead(`${name} ${key?.id}`, stored));
  return {
    blobs: {
      put: (blobs) => faults.effect(life, () => store.blobs.put(blobs)),
      get: (refs) => faults.read(life, () => store.blobs.get(refs)),
      remove: (ranges) => faults.effect(life, () => store.blobs.remove(ranges)),
    },
    journal(name) {
      const journal = store.journal(name);
      return {
        ...alarmsOf(name, journal),
        append: (entries) => faults.effect(life, () => journal.append(entries)),
        read: (ranges) =>
          faults.read(life, async () =>
            (await journal.read(ranges)).map((entries, i) =>
              entries.map((entry) => asRead(name, ranges[i], entry)),
            ),
          ),
        ends: (after, limit) => faults.read(life, () => journal.ends(after, limit)),
        overwrite: (ranges) => faults.effect(life, () => journal.overwrite(ranges)),
      };
    },
    table(name, indexes) {
      const table = store.table(name, indexes);
      return {
        ...alarmsOf(name, table),
        put: (rows) => faults.effect(life, () => table.put(rows)),
        get: (keys) =>
          faults.read(life, async () =>
            (await table.get(keys)).map((row) => row && asRead(name, row, row)),
          ),
        find: (query) =>
          faults.read(life, async () =>
            (await table.find(query)).map((row) => asRead(name, row, row)),
          ),
        count: (...args) => faults.read(life, () => table.count(...args)),
        remove: (keys) => faults.effect(life, () => table.remove(keys)),
      };
    },
    isReachable: async () => true,
    close: async () => undefined,
  };
}
