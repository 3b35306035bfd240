import type Database from 'libsql';
import { type Result, type Step, transactionsOn } from './transactions.ts';
import type { WriterThread } from './writer-thread.ts';

const LAZY_WRITE_MS = 50;
/** A smaller commit is over before another thread would have woken. */
const WORTH_A_THREAD = 24;
/** After a commit that was worth it, the main thread has other work, and for so long leaves it small ones too. */
const BUSY_FOR_MS = 50;

interface Write {
  steps: Step[];
  resolve?(changed: boolean[]): void;
  reject?(error: unknown): void;
}

const closed = (): Error => new Error('The data file is closed.');
const stepsOf = (writes: Write[]): Step[] => writes.flatMap(({ steps }) => steps);

/** Writes in the order of their coming. All that wait share one commit, and a large one is made off the main thread. */
export class GroupCommit {
  private readonly runHere: ReturnType<typeof transactionsOn>;
  private readonly statements: string[] = [];
  private knownStatements = 0;
  private thread: WriterThread | undefined;
  private waiting: Write[] = [];
  private immediate: NodeJS.Immediate | undefined;
  private timer: NodeJS.Timeout | undefined;
  private busyUntil = 0;
  private isClosed = false;

  constructor(
    database: Database.Database,
    private readonly startThread?: () => WriterThread,
  ) {
    this.runHere = transactionsOn(database);
  }

  placeOf(sql: string): number {
    if (!this.statements.includes(sql)) this.statements.push(sql);
    return this.statements.indexOf(sql);
  }

  write(steps: Step[]): Promise<boolean[]> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw closed();
      if (steps.length === 0) return resolve([]);
      this.waiting.push({ steps, resolve, reject });
      // Were it to wait for the others, the two threads would take turns and never work at once.
      if (this.thread?.isFree && this.isLarge()) this.commit();
      else this.immediate ??= setImmediate(() => this.commit());
    });
  }

  writeLazily(step: Step): () => boolean {
    if (this.isClosed) throw closed();
    const write = { steps: [step] };
    this.waiting.push(write);
    this.commitSoon();
    return () => {
      const at = this.waiting.indexOf(write);
      if (at >= 0) this.waiting.splice(at, 1);
      return at >= 0;
    };
  }

  flush(): void {
    this.thread?.wait();
    this.commitHere();
  }

  /** What is not on disk is lost. */
  close(): void {
    const writes = this.waiting.splice(0);
    this.isClosed = true;
    this.thread?.wait();
    this.thread?.stop();
    this.cancelCommit();
    for (const write of writes) write.reject?.(closed());
  }

  private isLarge(): boolean {
    return this.waiting.reduce((sum, { steps }) => sum + steps.length, 0) >= WORTH_A_THREAD;
  }

  private commitSoon(): void {
    this.timer ??= setTimeout(() => this.commit(), LAZY_WRITE_MS);
  }

  private cancelCommit(): void {
    clearImmediate(this.immediate);
    clearTimeout(this.timer);
    this.immediate = this.timer = undefined;
  }

  private commit(): void {
    this.cancelCommit();
    if (this.thread?.isBusy || this.waiting.length === 0) return;
    if (this.isLarge()) this.busyUntil = performance.now() + BUSY_FOR_MS;
    const thread = performance.now() < this.busyUntil && (this.thread ??= this.startThread?.());
    if (!thread || !thread.isFree) return this.commitHere();
    const writes = this.waiting.splice(0);
    thread.commit(this.statements, stepsOf(writes), (result) => {
      const isAwaited = this.waiting.some((write) => write.resolve);
      this.conclude(writes, result);
      if (isAwaited) this.commit();
      else this.commitSoon();
    });
  }

  private commitHere(): void {
    this.cancelCommit();
    const writes = this.waiting.splice(0);
    if (writes.length === 0) return;
    const statements = this.statements.slice(this.knownStatements);
    this.knownStatements = this.statements.length;
    this.conclude(writes, this.runHere({ statements, steps: stepsOf(writes) }));
  }

  private conclude(writes: Write[], result: Result): void {
    if ('fault' in result) {
      // Nobody waits to repeat a lazy write, so it keeps its place for the next commit.
      this.waiting = [...writes.filter(({ reject }) => !reject), ...this.waiting];
      const error = Object.assign(new Error(), result.fault);
      for (const { reject } of writes) reject?.(error);
      return;
    }
    let done = 0;
    for (const { steps, resolve } of writes) {
      done += steps.length;
      resolve?.(result.changed.slice(done - steps.length, done));
    }
  }
}
