import Database from 'libsql';
import { connect, type Result, type Step, transactionsOn, type Value } from './transactions.ts';
import { WriterThread } from './writer-thread.ts';

export type Statement = Database.Statement;

const LAZY_WRITE_MS = 50;
/** A smaller commit is over before another thread would have woken. */
const WORTH_A_THREAD = 24;
/** After a commit this large the main thread has other work, and for so long leaves small ones to the thread too. */
const [BUSY_FROM, BUSY_FOR_MS] = [100, 200];

interface Write {
  steps: Step[];
  resolve?(changed: boolean[]): void;
  reject?(error: unknown): void;
}

const closed = (): Error => new Error('The data file is closed.');

/** The embedded runtime's one file. All writes that wait share one commit, and a large one is made off the main thread. */
export class SqliteFile {
  private readonly database: Database.Database;
  private readonly lock: Database.Database | undefined;
  private readonly commitHere: ReturnType<typeof transactionsOn>;
  private readonly statements: string[] = [];
  private knownStatements = 0;
  private readonly mayUseThread: boolean;
  private thread: WriterThread | undefined;
  private writes: Write[] = [];
  private immediate: NodeJS.Immediate | undefined;
  private timer: NodeJS.Timeout | undefined;
  private busyUntil = 0;
  private isClosed = false;

  /** A file that `isDisposable` outlives its process, but not its machine. */
  constructor(
    private readonly path: string,
    { isDisposable = false } = {},
  ) {
    this.lock = path === ':memory:' ? undefined : takeLock(path);
    this.mayUseThread = this.lock !== undefined && !isDisposable;
    this.database = connect(path, isDisposable);
    this.commitHere = transactionsOn(this.database);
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
    if (!this.statements.includes(sql)) this.statements.push(sql);
    const statement = this.statements.indexOf(sql);
    return (...values) => [statement, values];
  }

  /** Resolves once the steps are on disk, and says of each whether it changed a row. */
  write(steps: Step[]): Promise<boolean[]> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw closed();
      if (steps.length === 0) return resolve([]);
      this.writes.push({ steps, resolve, reject });
      // Were it to wait for the others, the two threads would take turns and never work at once.
      if (this.thread?.isFree && this.waitingSteps() >= WORTH_A_THREAD) this.commit();
      else this.immediate ??= setImmediate(() => this.commit());
    });
  }

  /** Costs no commit of its own, and reaches the disk no later than any write made after it. */
  writeLazily(step: Step): void {
    if (this.isClosed) throw closed();
    this.writes.push({ steps: [step] });
    this.timer ??= setTimeout(() => this.commit(), LAZY_WRITE_MS);
  }

  /** Returns once every write so far has been tried. */
  flush(): void {
    this.commit({ blocks: true });
  }

  /** Closes it as a crash would: what is not on disk is lost. */
  abandon(): void {
    const { writes } = this;
    this.writes = [];
    this.close();
    for (const write of writes) write.reject?.(closed());
  }

  close(): void {
    if (this.isClosed) return;
    this.flush();
    this.isClosed = true;
    this.thread?.stop();
    this.database.close();
    this.lock?.close();
  }

  private waitingSteps(): number {
    return this.writes.reduce((sum, { steps }) => sum + steps.length, 0);
  }

  private commit({ blocks = false } = {}): void {
    if (blocks) this.thread?.wait();
    clearImmediate(this.immediate);
    clearTimeout(this.timer);
    this.immediate = this.timer = undefined;
    if (this.thread?.isBusy || this.writes.length === 0) return;

    const writes = this.writes.splice(0);
    const steps = writes.flatMap((write) => write.steps);
    if (steps.length >= BUSY_FROM) this.busyUntil = performance.now() + BUSY_FOR_MS;
    const isWorthIt = steps.length >= WORTH_A_THREAD || performance.now() < this.busyUntil;
    if (this.mayUseThread && !blocks && isWorthIt) {
      this.thread ??= new WriterThread(this.path);
      if (this.thread.isFree)
        return this.thread.commit(this.statements, steps, (result) => {
          const isAwaited = this.writes.some((write) => write.resolve);
          this.conclude(writes, result);
          if (isAwaited) this.commit();
          else this.timer ??= setTimeout(() => this.commit(), LAZY_WRITE_MS);
        });
    }
    const statements = this.statements.slice(this.knownStatements);
    this.knownStatements = this.statements.length;
    this.conclude(writes, this.commitHere({ statements, steps }));
  }

  private conclude(writes: Write[], result: Result): void {
    if ('changed' in result) {
      let done = 0;
      for (const { steps, resolve } of writes) {
        done += steps.length;
        resolve?.(result.changed.slice(done - steps.length, done));
      }
      return;
    }
    // Nobody waits to repeat a lazy write, so it keeps its place for the next commit.
    this.writes = [...writes.filter((write) => !write.reject), ...this.writes];
    const error = Object.assign(new Error(), result.fault);
    for (const write of writes) write.reject?.(error);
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
