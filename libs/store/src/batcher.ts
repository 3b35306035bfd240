interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * The events of one turn of the loop share a batch. After a batch from one caller, no other is likely to join, and waiting
 * would only let other work go first. It is for batches that wait for I/O, since a chain of others would block the loop.
 */
export function atOnceIfQuiet(task: () => void, isQuiet = false): void {
  if (isQuiet) process.nextTick(task);
  else setImmediate(task);
}

/**
 * Runs one batch at a time, and gathers the next while it waits. An idle caller waits for no
 * timer, and a busy system makes few, large calls.
 */
export class Batcher<Item, Result = void> {
  private waiting: Waiting<Item, Result>[] = [];
  private isBusy = false;
  private isQuiet = true;

  constructor(
    /** Gives a result for each item, in order, or nothing when there are no results. */
    private readonly run: (items: Item[]) => Promise<Result[] | undefined>,
    private readonly defer: (task: () => void, isQuiet: boolean) => void,
  ) {}

  add(item: Item): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ item, resolve, reject });
      this.schedule();
    });
  }

  private schedule(): void {
    if (this.isBusy || this.waiting.length === 0) return;
    this.isBusy = true;
    this.defer(() => void this.runBatch(), this.isQuiet);
  }

  private async runBatch(): Promise<void> {
    const batch = this.waiting;
    this.waiting = [];
    this.isQuiet = batch.length === 1;
    try {
      const results = await this.run(batch.map(({ item }) => item));
      batch.forEach(({ resolve }, i) => resolve(results?.[i] as Result));
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
    this.isBusy = false;
    this.schedule();
  }
}
