import type { Incoming, Refusal } from '@belay/bus';
import { Config, PriceList } from '@belay/config';
import { Durable, type Host, JournalStorage, type Recorded } from '@belay/durable';
import type { Bodies } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { claimsOf, type Request } from './claims.ts';
import { StaleShelf } from './counters.ts';
import { type LedgerInput, ledgerMachine } from './ledger-machine.ts';
import { Shelf } from './shelf.ts';
import { type Books, EMPTY_BOOKS, type LedgerEvent, reviveBooks } from './state.ts';

const ENTRIES_IN_A_READ = 200;
/** Also how long a counter must have been idle. */
const SHELVE_EVERY_MS = 5000;

/** A tenant has one ledger, so one document decides a whole batch of its holds. */
const keyOf = (tenant: string): Key => ({ tenant, id: 'ledger' });

@Injectable()
export class Ledger {
  /** Up to this many counters stay in a tenant's books, idle or not. */
  hotCounters = 500;
  private readonly journal: JournalStorage<Books, LedgerEvent>;
  private readonly host: Host<Books, LedgerInput, LedgerEvent>;
  private readonly active = new Set<string>();
  private readonly crowded = new Set<string>();

  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
    private readonly prices: PriceList,
    private readonly shelf: Shelf,
  ) {
    this.journal = new JournalStorage(durable.store, ledgerMachine, {
      everyVersions: 200,
      revive: reviveBooks,
    });
    this.host = durable.host(ledgerMachine, this.journal);
    durable.every(SHELVE_EVERY_MS, 'shelving counters', async () => {
      for (const tenant of [...this.crowded]) await this.shelve(tenant);
    });
  }

  async onMessages(batch: Incoming<Bodies['ledger']>[]): Promise<Refusal[]> {
    for (;;) {
      const inputs = await Promise.all(batch.map((message) => this.prepare(message)));
      try {
        return await this.host.consume(
          batch,
          ({ tenant }, i) => ({ id: keyOf(tenant).id, input: inputs[i] as LedgerInput }),
          (books, { tenant }) => {
            this.active.add(tenant);
            if (books && books.counters.size > this.hotCounters) this.crowded.add(tenant);
          },
        );
      } catch (error) {
        if (!(error instanceof StaleShelf)) throw error;
      }
    }
  }

  async booksOf(tenant: string): Promise<Books> {
    return (await this.host.read(keyOf(tenant))) ?? EMPTY_BOOKS;
  }

  async submit(tenant: string, input: LedgerInput): Promise<Books> {
    return (await this.host.submit(keyOf(tenant), input)).state ?? EMPTY_BOOKS;
  }

  /** The tenants whose ledgers this process has served since it was last asked. */
  takeActiveTenants(): string[] {
    const tenants = [...this.active];
    this.active.clear();
    return tenants;
  }

  /** The decisions after a version, a page at a time. */
  async *history(tenant: string, after: number): AsyncGenerator<Recorded<LedgerEvent>[]> {
    for (let version = after; ; version += ENTRIES_IN_A_READ) {
      const entries = await this.journal.history(keyOf(tenant), version, ENTRIES_IN_A_READ);
      if (entries.length > 0) yield entries;
      if (entries.length < ENTRIES_IN_A_READ) return;
    }
  }

  /** Adds what a pure decision cannot look up: prices, and counters from the shelf. */
  private async prepare({
    tenant,
    traceparent,
    body,
  }: Incoming<Bodies['ledger']>): Promise<LedgerInput> {
    if (body.type !== 'hold.request' && body.type !== 'limit.request') return body;
    const now = this.durable.clock.now();
    const request: Request =
      body.type === 'limit.request'
        ? body
        : {
            ...body,
            prices: body.call.models.map((model) => this.prices.priceOf(model, now)),
            undeclared: body.call.models.filter((model) => !this.config.model(model)),
          };
    const books = this.host.peek(keyOf(tenant)) ?? EMPTY_BOOKS;
    const keys =
      books.shelvings === 0 ? [] : claimsOf(books, request).map(({ counter }) => counter);
    return { ...request, traceparent, unshelved: await this.shelf.read(tenant, books, keys) };
  }

  /** A counter leaves the books only once the shelf has it, and only if it has not changed since. */
  private async shelve(tenant: string): Promise<void> {
    const { counters } = await this.booksOf(tenant);
    const idleSince = this.durable.clock.now() - SHELVE_EVERY_MS;
    const idle = [...counters].filter(
      ([, { holders, usedAt }]) => holders === 0 && usedAt <= idleSince,
    );
    if (counters.size - idle.length <= this.hotCounters || idle.length === 0)
      this.crowded.delete(tenant);
    if (idle.length === 0) return;
    await this.shelf.put(tenant, idle);
    await this.submit(tenant, {
      type: 'shelve',
      changes: idle.map(([key, { changes }]) => [key, changes]),
    });
  }
}
