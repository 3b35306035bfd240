import { fitOf } from './counters.ts';
import {
  type Books,
  type Counter,
  evolve,
  type LedgerEvent,
  type Share,
  type Ticket,
} from './state.ts';

/** One decision as it is worked out. Each event applies at once, so the next step sees it. */
export class PendingDecision {
  readonly events: LedgerEvent[] = [];
  /** Where each counter's event lies. Only its last value is worth storing. */
  private readonly places = new Map<string, number>();

  constructor(
    public books: Books,
    readonly now: number,
  ) {}

  record(event: LedgerEvent): void {
    this.events.push(event);
    this.books = evolve(this.books, event);
  }

  get nextNumber(): number {
    return this.books.numbered + 1;
  }

  /** Of a counter that has a share or a line, and so cannot be idle. */
  counter(key: string): Counter {
    const counter = this.books.counters.get(key);
    if (!counter) throw new Error(`The counter ${key} is in use, and not in the books.`);
    return counter;
  }

  set(key: string, { spent, held, holders, round, usedAt, changes }: Counter): void {
    const counter = { spent, held, holders, round, usedAt, changes: changes + 1 };
    const event = { type: 'counter.set', key, counter } as const;
    const place = this.places.get(key) ?? this.events.length;
    this.places.set(key, place);
    this.events[place] = event;
    this.books = evolve(this.books, event);
  }

  take(key: string, counter: Counter, amount: bigint): Share {
    this.set(key, {
      ...counter,
      held: String(BigInt(counter.held) + amount),
      holders: counter.holders + 1,
    });
    return { counter: key, amount: String(amount), round: counter.round };
  }

  /** Adds to what a share's counter holds and has spent, unless the share's period is over. */
  adjust(share: Share, by: { held?: bigint; spent?: bigint; holders?: number }): void {
    const counter = this.counter(share.counter);
    const { held = 0n, spent = 0n } = share.round === counter.round ? by : {};
    this.set(share.counter, {
      ...counter,
      held: String(BigInt(counter.held) + held),
      spent: String(BigInt(counter.spent) + spent),
      holders: counter.holders + (by.holders ?? 0),
    });
  }

  /** Drops a request's place in a line, or the room kept for it. Gives the counters that this frees. */
  leave(id: string): string[] {
    const ticket = this.books.tickets.get(id);
    const callback = this.books.callbacks.get(id);
    if (!ticket && !callback) return [];
    this.record({ type: 'ticket.left', id });
    if (callback?.share)
      this.adjust(callback.share, { held: -BigInt(callback.share.amount), holders: -1 });
    return [ticket?.counter ?? callback?.share?.counter ?? []].flat();
  }

  /** Calls back, in order, each ticket that other holds no longer block. */
  moveLines(keys: string[]): void {
    for (const key of keys) {
      for (const id of this.books.lines.get(key) ?? []) {
        const ticket = this.books.tickets.get(id) as Ticket;
        const counter = this.counter(key);
        const amount = BigInt(ticket.amount);
        const fit = fitOf(counter, amount, BigInt(ticket.max));
        if (fit === 'blocked') break;
        this.callBack(id, ticket, fit === 'fits' ? this.take(key, counter, amount) : null);
      }
    }
  }

  callBack(id: string, { runId, traceparent, askedAt }: Ticket, share: Share | null): void {
    this.record({
      type: 'ticket.called',
      id,
      callback: { runId, traceparent, askedAt, share, number: this.nextNumber },
    });
  }
}
