import type { Blobs, Journal, StoreAdapter, Table } from '../types.ts';
import { sqliteBlobs } from './sqlite-blobs.ts';
import type { SqliteFile } from './sqlite-file.ts';
import { sqliteJournal } from './sqlite-journal.ts';
import { sqliteTable } from './sqlite-table.ts';

export class SqliteStore implements StoreAdapter {
  readonly blobs: Blobs;

  constructor(private readonly file: SqliteFile) {
    this.blobs = sqliteBlobs(file);
  }

  journal(name: string): Journal {
    return sqliteJournal(this.file, name);
  }

  table<Index extends string>(name: string, indexes: readonly Index[]): Table<Index> {
    return sqliteTable(this.file, name, indexes);
  }

  async isReachable(): Promise<boolean> {
    return true;
  }

  async close(): Promise<void> {
    this.file.close();
  }
}
