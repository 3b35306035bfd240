import type { Alarms, Blobs, Journal, Key, StoreAdapter, Table, Versioned } from '@belay/store';

export interface StoreWatcher {
  onWrite(collection: string, write: Key & Versioned): void;
  /** After each call that may have changed them: every key of the collection that has an alarm. */
  onAlarms(collection: string, keys: Key[]): void;
}

/** The store that all processes share. It tells of each write in the step in which it lands. */
export class WatchedStore implements Pick<StoreAdapter, 'blobs' | 'journal' | 'table'> {
  readonly blobs: Blobs;
  /** The collections that hold an alarm. */
  readonly alarmed = new Set<string>();
  private readonly writes = new Map<string, number>();
  private readonly sleepers = new Map<string, (() => void)[]>();

  constructor(
    private readonly store: Pick<StoreAdapter, 'blobs' | 'journal' | 'table'>,
    private readonly watcher: StoreWatcher,
  ) {
    this.blobs = store.blobs;
  }

  writesTo(collection: string): number {
    return this.writes.get(collection) ?? 0;
  }

  onFirstAlarm(collection: string, wake: () => void): void {
    this.sleepers.set(collection, [...(this.sleepers.get(collection) ?? []), wake]);
  }

  journal(name: string): Journal {
    const journal = this.store.journal(name);
    return {
      ...journal,
      append: async (entries) => this.tell(name, journal, entries, await journal.append(entries)),
      reschedule: (alarms) => journal.reschedule(alarms).then(() => this.tellAlarms(name, journal)),
    };
  }

  table<Index extends string>(name: string, indexes: readonly Index[]): Table<Index> {
    const table = this.store.table(name, indexes);
    return {
      ...table,
      put: async (rows) => this.tell(name, table, rows, await table.put(rows)),
      reschedule: (alarms) => table.reschedule(alarms).then(() => this.tellAlarms(name, table)),
      remove: (keys) => table.remove(keys).then(() => this.tellAlarms(name, table)),
    };
  }

  private async tell(
    name: string,
    alarms: Alarms,
    writes: (Key & Versioned)[],
    landed: boolean[],
  ): Promise<boolean[]> {
    for (const write of writes.filter((_, i) => landed[i])) {
      this.writes.set(name, this.writesTo(name) + 1);
      this.watcher.onWrite(name, write);
    }
    await this.tellAlarms(name, alarms);
    return landed;
  }

  private async tellAlarms(name: string, alarms: Alarms): Promise<void> {
    const keys = await alarms.due(Infinity, Infinity);
    this.watcher.onAlarms(name, keys);
    if (keys.length === 0) return void this.alarmed.delete(name);
    this.alarmed.add(name);
    for (const wake of this.sleepers.get(name)?.splice(0) ?? []) wake();
  }
}
