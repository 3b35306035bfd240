// The writer thread loads this too, with Node stripping its types. So it uses no syntax that must be compiled.
import Database from 'libsql';

export type Value = string | number | null;

/** One run of a statement, which is named by its place among a file's. */
export type Step = [statement: number, values: Value[]];

export interface Transaction {
  /** Those that this connection has not been given yet. */
  statements: string[];
  steps: Step[];
}

/** For each step, whether it changed a row. */
export type Result = { changed: boolean[] } | { fault: { name: string; message: string } };

/** For the other connection to finish its transaction. */
const PATIENCE_MS = 60_000;

export function connect(path: string, isDisposable: boolean): Database.Database {
  const database = new Database(path, { timeout: PATIENCE_MS });
  database.exec(`
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = ${isDisposable ? 'OFF' : 'FULL'};
    PRAGMA cache_size = -32000;
    PRAGMA wal_autocheckpoint = 4000;`);
  return database;
}

export function transactionsOn(database: Database.Database): (one: Transaction) => Result {
  const texts = [] as string[];
  const prepared = [] as Database.Statement[];
  const statementAt = (i: number): Database.Statement =>
    (prepared[i] ??= database.prepare(texts[i] ?? ''));
  return ({ statements, steps }) => {
    texts.push(...statements);
    try {
      database.exec('BEGIN IMMEDIATE');
      const changed = steps.map(([i, values]) => statementAt(i).run(values).changes > 0);
      database.exec('COMMIT');
      return { changed };
    } catch (error) {
      if (database.inTransaction) database.exec('ROLLBACK');
      const { name, message } = error as Error;
      return { fault: { name, message } };
    }
  };
}
