import type { Refusal } from '@belay/bus';
import { Config, PriceList } from '@belay/config';
import { Durable, type Host, JournalStorage, type Recorded } from '@belay/durable';
import { toUsd } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { claimsOf, worstCaseOf } from './claims.ts';
import { StaleIdleRead, type IdleRead } from './counters.ts';
import { type Group, groupsOf, type Message } from './groups.ts';
import { IdleCounters } from './idle-counters.ts';
import { type LedgerInput, ledgerMachine, type PreparedMessage } from './ledger-machine.ts';
import { type Books, EMPTY_BOOKS, type LedgerEvent, reviveBooks } from './state.ts';

export const ENTRIES_IN_A_READ = 200;
/** Also how long a counter must have been idle. */
const MOVE_IDLE_EVERY_MS = 5000;

/** A tenant has one ledger, so one document decides a whole batch of its holds. */
export const keyOf = (tenant: string): Key => ({ tenant, id: 'ledger' });

@Injectable()
export class Ledger {
  /** Up to this many counters stay in a tenant's books, idle or not. */
  hotCounters = 500;
  readonly journal: JournalStorage<Books, LedgerEvent>;
  private readonly host: Host<Books, LedgerInput, LedgerEvent>;
  private served = new Map<string, Recorded<LedgerEvent>[]>();
  private readonly crowded = new Set<string>();

  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
    private readonly prices: PriceList,
    private readonly idleCounters: IdleCounters,
  ) {
    this.journal = new JournalStorage(durable.store, ledgerMachine, {
      everyVersions: 200,
      readsFrom: 1,
      revive: reviveBooks,
    });
    this.journal.onRecorded = ({ tenant }, decision) => {
      const events = decision.events.filter(({ type }) => type === 'hold.closed');
      this.servedFor(tenant).push({ ...decision, events });
      for (const event of events)
        for (const { model, nanos } of ('spend' in event && event.spend?.charges) || [])
          durable.metrics.count('belay_spend_usd_total', { tenant, model }, Number(toUsd(nanos)));
    };
    this.host = durable.host(ledgerMachine, this.journal);
    durable.every(MOVE_IDLE_EVERY_MS, 'moving idle counters', async () => {
      for (const tenant of [...this.crowded]) await this.moveIdle(tenant);
    });
  }

  /** A group that is refused is decided again message by message, so that only the bad one goes aside. */
  async onMessages(batch: Message[]): Promise<Refusal[]> {
    const refused = await this.decide(groupsOf(batch));
    if (refused.length === 0) return [];
    const singles = refused.flatMap(({ message }) =>
      (message as Group).body.map((one) => ({ ...one, body: [one] })),
    );
    return (await this.decide(singles)).map(({ message, reason }) => ({
      message: (message as Group).body[0] as Message,
      reason,
    }));
  }

  async booksOf(tenant: string): Promise<Books> {
    return (await this.host.read(keyOf(tenant))) ?? EMPTY_BOOKS;
  }

  async submit(tenant: string, input: LedgerInput): Promise<Books> {
    return (await this.host.submit(keyOf(tenant), input)).state ?? EMPTY_BOOKS;
  }

  /** Perhaps old ones, but with their secret, which is made if there is none. */
  async keyedBooks(tenant: string): Promise<Books & { secret: string }> {
    const known = this.host.peek(keyOf(tenant));
    const books = known?.secret
      ? known
      : await this.submit(tenant, { type: 'secret.set', secret: this.durable.clock.token() });
    return books as Books & { secret: string };
  }

  /** The tenants that this process has served since it was last asked, with the closes of its own decisions. */
  takeServed(): Map<string, Recorded<LedgerEvent>[]> {
    const { served } = this;
    this.served = new Map();
    return served;
  }

  /** The decisions after a version, a page at a time. */
  async *history(tenant: string, after: number): AsyncGenerator<Recorded<LedgerEvent>[]> {
    for (let version = after; ; version += ENTRIES_IN_A_READ) {
      const entries = await this.journal.history(keyOf(tenant), version, ENTRIES_IN_A_READ);
      if (entries.length > 0) yield entries;
      if (entries.length < ENTRIES_IN_A_READ) return;
    }
  }

  private servedFor(tenant: string): Recorded<LedgerEvent>[] {
    const decisions = this.served.get(tenant) ?? [];
    this.served.set(tenant, decisions);
    return decisions;
  }

  private async decide(groups: Group[]): Promise<Refusal[]> {
    for (;;) {
      const inputs = await Promise.all(groups.map((group) => this.prepare(group)));
      try {
        return await this.host.consume(
          groups,
          ({ tenant }, i) => ({ id: keyOf(tenant).id, input: inputs[i] as LedgerInput }),
          (books, { tenant }) => {
            this.servedFor(tenant);
            if (books && books.counters.size > this.hotCounters) this.crowded.add(tenant);
          },
        );
      } catch (error) {
        if (!(error instanceof StaleIdleRead)) throw error;
      }
    }
  }

  /** Adds what a pure decision cannot look up: prices, and idle counters. */
  private async prepare({ tenant, body: group }: Group): Promise<LedgerInput> {
    const books = await this.keyedBooks(tenant);
    const idleRead: IdleRead = { shelvings: books.shelvings, counters: {} };
    const messages = group.map((message) => this.priced(message, idleRead));
    if (books.shelvings > 0) {
      const claims = messages.flatMap((one) => ('idleRead' in one ? claimsOf(books, one) : []));
      const keys = new Set(claims.map(({ counter }) => counter));
      Object.assign(idleRead, await this.idleCounters.read(tenant, books, [...keys]));
    }
    return { type: 'messages', messages };
  }

  private priced({ traceparent, body }: Message, idleRead: IdleRead): PreparedMessage {
    if (body.type === 'limit.request') return { traceparent, idleRead, ...body };
    if (body.type !== 'hold.request') return body;
    const now = this.durable.clock.now();
    const prices = body.call.models.map((model) => this.prices.dearestPriceOf(model, now));
    const undeclared = body.call.models.filter((model) => !this.config.model(model));
    const worstCase = worstCaseOf(body, prices);
    return { traceparent, idleRead, prices, undeclared, worstCase, ...body };
  }

  /** A counter leaves the books only once its row has it, and only if it has not changed since. */
  private async moveIdle(tenant: string): Promise<void> {
    const { counters } = await this.booksOf(tenant);
    const idleSince = this.durable.clock.now() - MOVE_IDLE_EVERY_MS;
    const idle = [...counters].filter(
      ([, { holders, usedAt }]) => holders === 0 && usedAt <= idleSince,
    );
    if (counters.size - idle.length <= this.hotCounters || idle.length === 0)
      this.crowded.delete(tenant);
    if (idle.length === 0) return;
    await this.idleCounters.put(tenant, idle);
    await this.submit(tenant, {
      type: 'counters.drop',
      changes: idle.map(([key, { changes }]) => [key, changes]),
    });
  }
}
