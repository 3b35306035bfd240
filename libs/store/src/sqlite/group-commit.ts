import type Database from 'libsql';
import { type Result, type Step, transactionsOn } from './transactions.ts';
import type { WriterThread } from './writer-thread.ts';

const LAZY_WRITE_MS = 50;
/** A smaller commit is over before another thread would have woken. */
const WORTH_A_THREAD = 24;
/**
 * When so many runs move in one write, the main thread has other work, and for so long leaves small commits
 * to the thread too. A write that asks for its place is a run's: a batch of spans is large at any load.
 */
const [BUSY_FROM, BUSY_FOR_MS] = [12, 200];
/** So that a stream of writes cannot put off their commit for ever. */
const MOST_AHEAD = 8;

interface Write {
  steps: Step[];
  resolve?(changed: boolean[]): void;
  reject?(error: unknown): void;
  /** Once it is in the open transaction. */
  changed?: boolean[];
  /** Whether its writer has been told that it lands before any later write. */
  isPromised?: boolean;
}

const closed = (): Error => new Error('The data file is closed.');
const stepsOf = (writes: Write[]): Step[] => writes.flatMap(({ steps }) => steps);

function takeFrom(writes: Write[], write: Write): boolean {
  const at = writes.indexOf(write);
  if (at >= 0) writes.splice(at, 1);
  return at >= 0;
}

/** Writes in the order of their coming. All that wait share one commit, and a large one is made off the main thread. */
export class GroupCommit {
  private readonly runHere: ReturnType<typeof transactionsOn>;
  private readonly statements: string[] = [];
  private knownStatements = 0;
  private thread: WriterThread | undefined;
  /** Those in this thread's open transaction. */
  private open: Write[] = [];
  private waiting: Write[] = [];
  /** Lazy ones made on hearing of a place. Nothing can count on them before that commit, and by then most are withdrawn. */
  private behind: Write[] = [];
  private isPlacing = false;
  private immediate: NodeJS.Immediate | undefined;
  private timer: NodeJS.Timeout | undefined;
  private busyUntil = 0;
  private isFailing = false;
  private isClosed = false;

  constructor(
    private readonly database: Database.Database,
    private readonly options: { mayGoAhead: boolean; startThread?: () => WriterThread },
  ) {
    this.runHere = transactionsOn(database);
  }

  placeOf(sql: string): number {
    if (!this.statements.includes(sql)) this.statements.push(sql);
    return this.statements.indexOf(sql);
  }

  write(steps: Step[], onPlaced?: () => void): Promise<boolean[]> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw closed();
      if (steps.length === 0) return resolve([]);
      const write = { steps, resolve, reject };
      this.waiting.push(write);
      if (onPlaced && steps.length >= BUSY_FROM) this.busyUntil = performance.now() + BUSY_FOR_MS;
      if (onPlaced && this.isQuiet()) this.goAhead(write, onPlaced);
      // Were it to wait for the others, the two threads would take turns and never work at once.
      else if (this.thread?.isFree && this.waitingSteps() >= WORTH_A_THREAD) this.commit();
      else this.immediate ??= setImmediate(() => this.commit());
    });
  }

  writeLazily(step: Step): () => boolean {
    if (this.isClosed) throw closed();
    const write = { steps: [step] };
    (this.isPlacing ? this.behind : this.waiting).push(write);
    this.commitSoon();
    return () => takeFrom(this.waiting, write) || takeFrom(this.behind, write);
  }

  /** Frees the file's write lock, if this thread holds it. */
  endOpenTransaction(): void {
    if (this.open.length > 0) this.flush();
  }

  flush(): void {
    this.commit({ blocks: true });
  }

  /** What is not on disk is lost. */
  close(): void {
    const writes = [...this.open.splice(0), ...this.waiting.splice(0)];
    if (this.database.inTransaction) this.database.exec('ROLLBACK');
    this.isClosed = true;
    this.thread?.wait();
    this.thread?.stop();
    this.cancelCommit();
    for (const write of writes) write.reject?.(closed());
  }

  private waitingSteps(): number {
    return this.waiting.reduce((sum, { steps }) => sum + steps.length, 0);
  }

  private isWorthAThread(): boolean {
    return this.waitingSteps() >= WORTH_A_THREAD || performance.now() < this.busyUntil;
  }

  private isQuiet(): boolean {
    if (!this.options.mayGoAhead || this.isFailing || this.thread?.isBusy) return false;
    return this.open.filter(({ reject }) => reject).length < MOST_AHEAD && !this.isWorthAThread();
  }

  /** Makes the write without committing it, so that the writes that it leads to can share its commit. */
  private goAhead(write: Write, onPlaced: () => void): void {
    this.cancelCommit();
    if (!this.runWaiting({ staysOpen: true })) return;
    // The next writer needs one turn of the event loop.
    this.immediate = setImmediate(() => (this.immediate = setImmediate(() => this.commit())));
    if (write.changed?.includes(false)) return;
    write.isPromised = this.isPlacing = true;
    try {
      onPlaced();
    } finally {
      this.isPlacing = false;
    }
  }

  private commitSoon(): void {
    this.timer ??= setTimeout(() => this.commit(), LAZY_WRITE_MS);
  }

  private cancelCommit(): void {
    clearImmediate(this.immediate);
    clearTimeout(this.timer);
    this.immediate = this.timer = undefined;
  }

  private commit({ blocks = false } = {}): void {
    if (blocks) this.thread?.wait();
    if (blocks) this.waiting.push(...this.behind.splice(0));
    this.cancelCommit();
    if (this.thread?.isBusy || this.open.length + this.waiting.length === 0) return;

    const { startThread } = this.options;
    if (startThread && !blocks && this.isWorthAThread()) {
      this.thread ??= startThread();
      if (this.thread.isFree) return this.commitOn(this.thread);
    }
    this.runWaiting({ staysOpen: false });
  }

  private commitOn(thread: WriterThread): void {
    if (this.open.length > 0) this.run([], { staysOpen: false });
    const writes = this.waiting.splice(0);
    thread.commit(this.statements, stepsOf(writes), (result) => {
      const isAwaited = this.waiting.some((write) => write.resolve);
      if (this.note(writes, result)) this.conclude(writes);
      if (isAwaited) this.commit();
      else this.commitSoon();
    });
  }

  private runWaiting(how: { staysOpen: boolean }): boolean {
    return this.run(this.waiting.splice(0), how);
  }

  private run(writes: Write[], { staysOpen }: { staysOpen: boolean }): boolean {
    const statements = this.statements.slice(this.knownStatements);
    this.knownStatements = this.statements.length;
    if (!this.note(writes, this.runHere({ statements, steps: stepsOf(writes), staysOpen })))
      return false;
    this.open = this.open.concat(writes);
    if (staysOpen) return true;
    this.waiting.push(...this.behind.splice(0));
    if (this.waiting.length > 0) this.commitSoon();
    this.conclude(this.open.splice(0));
    return true;
  }

  /** Says whether the transaction still stands. */
  private note(writes: Write[], result: Result): boolean {
    if ('fault' in result) {
      this.fail([...this.open.splice(0), ...writes], Object.assign(new Error(), result.fault));
      return false;
    }
    let done = 0;
    for (const write of writes)
      write.changed = result.changed.slice(done, (done += write.steps.length));
    return true;
  }

  private conclude(writes: Write[]): void {
    this.isFailing = false;
    for (const { resolve, changed = [] } of writes) resolve?.(changed);
  }

  /**
   * Nobody waits to repeat a lazy write, so it keeps its place for the next commit. So does a
   * promised one with all before it, though its writer hears of the failure: it lands late.
   */
  private fail(writes: Write[], error: Error): void {
    this.isFailing = true;
    const lastPromised = writes.findLastIndex(({ isPromised }) => isPromised);
    const kept = writes.filter(({ reject }, i) => !reject || i <= lastPromised);
    this.waiting = [
      ...kept.map(({ steps }) => ({ steps })),
      ...this.behind.splice(0),
      ...this.waiting,
    ];
    for (const { reject } of writes) reject?.(error);
  }
}
