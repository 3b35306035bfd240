import Database from 'libsql';
import { GroupCommit } from './group-commit.ts';
import { connect, type Step, type Value } from './transactions.ts';
import { WriterThread } from './writer-thread.ts';

export type Statement = Database.Statement;

/** The embedded runtime's one file. */
export class SqliteFile {
  private readonly lock: Database.Database | undefined;
  private readonly database: Database.Database;
  private readonly commits: GroupCommit;
  private isClosed = false;

  /** A file that `isDisposable` outlives its process, but not its machine. */
  constructor(path: string, { isDisposable = false } = {}) {
    const isOnDisk = path !== ':memory:';
    this.lock = isOnDisk ? takeLock(path) : undefined;
    this.database = connect(path, isDisposable);
    this.commits = new GroupCommit(
      this.database,
      isOnDisk && !isDisposable ? () => new WriterThread(path) : undefined,
    );
  }

  define(schema: string): void {
    this.database.exec(schema);
  }

  /** For reading. It sees what has been committed. */
  prepare(sql: string): Statement {
    return this.database.prepare(sql);
  }

  /** Gives what makes the steps of a write. */
  prepareStep(sql: string): (...values: Value[]) => Step {
    const statement = this.commits.placeOf(sql);
    return (...values) => [statement, values];
  }

  /** Resolves once the steps are on disk, and says of each whether it changed a row. */
  write(steps: Step[]): Promise<boolean[]> {
    return this.commits.write(steps);
  }

  /**
   * Costs no commit of its own, and reaches the disk no later than any write made after it.
   * Gives what withdraws it, and says whether in time.
   */
  writeLazily(step: Step): () => boolean {
    return this.commits.writeLazily(step);
  }

  /** Returns once every write so far has been tried. */
  flush(): void {
    this.commits.flush();
  }

  /** Closes it as a crash would: what is not on disk is lost. */
  abandon(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.commits.close();
    this.database.close();
    this.lock?.close();
  }

  close(): void {
    if (!this.isClosed) this.flush();
    this.abandon();
  }
}

/**
 * An operating-system lock, so SIGKILL frees it too. It has a file of its own because libsql
 * keeps a closed connection open until its prepared statements are collected.
 */
function takeLock(path: string): Database.Database {
  const lock = new Database(`${path}.lock`, { timeout: 0 });
  try {
    lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    return lock;
  } catch (error) {
    lock.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    throw new Error(`Another Belay is using ${path}. Stop it, or choose another --data folder.`, {
      cause: error,
    });
  }
}
