interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Runs one batch at a time, and gathers the next while it waits. An idle caller waits for no
 * timer, and a busy system makes few, large calls.
 */
export class Batcher<Item, Result = void> {
  private waiting: Waiting<Item, Result>[] = [];
  private isBusy = false;

  constructor(
    /** Gives a result for each item, in order, or nothing when there are no results. */
    private readonly run: (items: Item[]) => Promise<Result[] | undefined>,
    private readonly defer: (task: () => void) => void,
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
    this.defer(() => void this.runBatch());
  }

  private async runBatch(): Promise<void> {
    const batch = this.waiting;
    this.waiting = [];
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
