import type { Clock } from '@belay/durable';
import { FairLine } from './fair-line.ts';
import { REPORT_EVERY_MS } from './slots-machine.ts';

const POLL_MS = 100;
const ASKED_AT_ONCE = 200;

export interface Ticket {
  tenant: string;
  tokens: number;
  isProbe: boolean;
  signal: AbortSignal;
}

/** `admitted` must be followed by `leave`. `down` means that the breaker opened meanwhile. */
export type Entry = 'admitted' | 'down' | 'stopped';

interface Waiter extends Ticket {
  resolve(entry: Entry): void;
}

interface Shared {
  /** Gives how many of the waiting calls may start. */
  report(open: number, nextTokens: number[]): Promise<number>;
  isDown(): Promise<boolean>;
  onIdle(): void;
}

/** This replica's calls to one model that has limits. */
export class ModelQueue {
  private readonly line = new FairLine<Waiter>();
  private open = 0;
  private isServing = false;
  private hasNews = false;
  private resume: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly shared: Shared,
  ) {}

  enter(ticket: Ticket): Promise<Entry> {
    return new Promise((resolve) => {
      const waiter = { ...ticket, resolve };
      this.line.add(waiter);
      ticket.signal.addEventListener('abort', () => this.dismiss(waiter, 'stopped'));
      this.wake();
    });
  }

  leave(): void {
    this.open--;
    this.wake();
  }

  dismissAll(): void {
    for (const waiter of this.line.next()) this.dismiss(waiter, 'stopped');
  }

  private dismiss(waiter: Waiter, entry: Entry): void {
    if (!this.line.remove(waiter)) return;
    if (entry === 'admitted') this.open++;
    waiter.resolve(entry);
  }

  private wake(): void {
    this.hasNews = true;
    this.resume?.();
    if (!this.isServing) void this.serve();
  }

  private async serve(): Promise<void> {
    this.isServing = true;
    while (this.hasNews || this.open > 0 || !this.line.isEmpty) {
      this.hasNews = false;
      // While the store is down no call starts, and the host has logged why.
      await this.round().catch(() => undefined);
      if (this.hasNews || (this.open === 0 && this.line.isEmpty)) continue;
      await new Promise<void>((resume) => {
        const cancel = this.clock.after(this.line.isEmpty ? REPORT_EVERY_MS : POLL_MS, resume);
        this.resume = () => (cancel(), resume());
      });
    }
    this.isServing = false;
    this.shared.onIdle();
  }

  private async round(): Promise<void> {
    const asked = this.line.next(ASKED_AT_ONCE);
    if (asked.length > 0 && (await this.shared.isDown())) {
      for (const waiter of this.line.next()) if (!waiter.isProbe) this.dismiss(waiter, 'down');
      asked.splice(0, Infinity, ...this.line.next(ASKED_AT_ONCE));
    }
    const granted = await this.shared.report(
      this.open,
      asked.map(({ tokens }) => tokens),
    );
    for (const waiter of asked.slice(0, granted)) this.dismiss(waiter, 'admitted');
    // The others must hear at once when this replica no longer waits.
    this.hasNews ||= granted === ASKED_AT_ONCE || (asked.length > granted && this.line.isEmpty);
  }
}
