const LINGER_MS = 200;

interface Addressed {
  topic: string;
  mayLinger?: boolean;
}

/** Keeps the records that can wait until one for their topic cannot, so that its reader takes them in one batch. */
export class Lingering<Item extends Addressed> {
  private kept:
    | {
        records: Item[];
        timer: NodeJS.Timeout;
        sent: Promise<void>;
        leave(by: Promise<void>): void;
      }
    | undefined;

  constructor(private readonly sendNow: (records: Item[]) => Promise<void>) {}

  /** Resolves once all of them have been sent. */
  async send(records: Item[]): Promise<void> {
    const urgent = new Set<string>();
    for (const { topic, mayLinger } of records) if (!mayLinger) urgent.add(topic);
    if (this.kept?.records.some(({ topic }) => urgent.has(topic))) this.release();
    const waiting = records.filter(({ topic }) => !urgent.has(topic));
    if (waiting.length === 0) return this.sendNow(records);
    const others = records.filter(({ topic }) => urgent.has(topic));
    await Promise.all([this.keep(waiting), others.length > 0 && this.sendNow(others)]);
  }

  release(): void {
    if (!this.kept) return;
    clearTimeout(this.kept.timer);
    this.kept.leave(this.sendNow(this.kept.records));
    this.kept = undefined;
  }

  private keep(records: Item[]): Promise<void> {
    if (!this.kept) {
      let leave!: (by: Promise<void>) => void;
      const sent = new Promise<void>((resolve) => (leave = resolve));
      this.kept = { records: [], timer: setTimeout(() => this.release(), LINGER_MS), sent, leave };
    }
    for (const record of records) this.kept.records.push(record);
    return this.kept.sent;
  }
}
