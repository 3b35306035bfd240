import { Durable, type Host, type RowMachine, RowStorage } from '@belay/durable';
import { Injectable } from '@nestjs/common';
import type { IdleRead } from './counters.ts';
import { keyedCounter } from './keyed-hashes.ts';
import type { Books, Counter } from './state.ts';

type Put = { type: 'put'; counter: Counter };

const idleCounterMachine: RowMachine<Counter, Put> = {
  name: 'counters',
  format: 1,
  decide: (stored, input) =>
    input.type === 'put' && input.counter.changes > (stored?.changes ?? 0) ? [input.counter] : [],
  owed: () => [],
  dueAt: () => null,
};

/** Where idle counters lie, a row each, so that a million users or orders do not swell the ledger. */
@Injectable()
export class IdleCounters {
  private readonly rows: RowStorage<Counter>;
  private readonly host: Host<Counter, Put, Counter>;

  constructor(durable: Durable) {
    this.rows = new RowStorage(durable.store, idleCounterMachine);
    this.host = durable.hostRows(idleCounterMachine, this.rows);
  }

  /** Those of these plain ids that the books lack. The books may be old, which a decision finds out. */
  async read(tenant: string, books: Books, ids: string[]): Promise<IdleRead> {
    const { shelvings, counters, secret, hasPlainShelf } = books;
    const rows = (shelvings === 0 ? [] : ids).map(async (plain) => {
      const id = keyedCounter(secret, plain);
      if (counters.has(id)) return [];
      // In this order, a row that is being moved is found in one place or the other.
      const old = hasPlainShelf && id !== plain && (await this.host.read({ tenant, id: plain }));
      return [[id, (await this.host.read({ tenant, id })) ?? (old || null)] as const];
    });
    return { shelvings, counters: Object.fromEntries((await Promise.all(rows)).flat()) };
  }

  /** Moves the rows that lie under any of these plain ids to their keyed ones. */
  async rekey(tenant: string, secret: string, ids: string[]): Promise<void> {
    const keys = ids.flatMap((id) => (keyedCounter(secret, id) === id ? [] : { tenant, id }));
    if (keys.length === 0) return;
    const found = await this.rows.get(keys);
    const moved = keys.flatMap(({ id }, i): [string, Counter][] =>
      found[i] ? [[keyedCounter(secret, id), found[i]]] : [],
    );
    await this.put(tenant, moved);
    await this.rows.remove(keys.filter((_key, i) => found[i]));
  }

  async put(tenant: string, counters: [key: string, Counter][]): Promise<void> {
    await Promise.all(
      counters.map(([id, counter]) => this.host.submit({ tenant, id }, { type: 'put', counter })),
    );
  }
}
