import { Durable, type Host, type RowMachine, RowStorage } from '@belay/durable';
import { Injectable } from '@nestjs/common';
import type { Unshelved } from './counters.ts';
import type { Books, Counter } from './state.ts';

type Put = { type: 'put'; counter: Counter };

const shelfMachine: RowMachine<Counter, Put> = {
  name: 'counters',
  format: 1,
  decide: (shelved, input) =>
    input.type === 'put' && input.counter.changes > (shelved?.changes ?? 0) ? [input.counter] : [],
  owed: () => [],
  dueAt: () => null,
};

/** Where idle counters lie, a row each, so that a million users or orders do not swell the ledger. */
@Injectable()
export class Shelf {
  private readonly host: Host<Counter, Put, Counter>;

  constructor(durable: Durable) {
    this.host = durable.hostRows(shelfMachine, new RowStorage(durable.store, shelfMachine));
  }

  /** Those of `keys` that these books lack. The books may be old, which a decision finds out. */
  async read(tenant: string, books: Books, keys: string[]): Promise<Unshelved> {
    const { shelvings, counters } = books;
    const cold = shelvings === 0 ? [] : keys.filter((key) => !counters.has(key));
    const rows = cold.map(
      async (id) => [id, (await this.host.read({ tenant, id })) ?? null] as const,
    );
    return { shelvings, counters: Object.fromEntries(await Promise.all(rows)) };
  }

  async put(tenant: string, counters: [key: string, Counter][]): Promise<void> {
    await Promise.all(
      counters.map(([id, counter]) => this.host.submit({ tenant, id }, { type: 'put', counter })),
    );
  }
}
