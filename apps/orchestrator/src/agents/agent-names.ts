import { RowStorage } from '@belay/durable';
import type { Store } from '@belay/store';

const NAMES_IN_A_READ = 1000;

/** Each tenant's agents, since journals cannot be listed. A name may have no journal yet. */
export class AgentNames {
  private readonly rows: RowStorage<string, 'all'>;

  constructor(store: Store) {
    this.rows = new RowStorage<string, 'all'>(
      store,
      { name: 'agent_names', format: 1 },
      { indexes: ['all'], listing: (name) => ({ position: name, keys: { all: 'all' } }) },
    );
  }

  /** A name that is there stays as it is. */
  async add(tenant: string, name: string): Promise<void> {
    await this.rows.put([{ key: { tenant, id: name }, version: 1, state: name }]);
  }

  async *after(tenant: string, after?: string): AsyncGenerator<string> {
    do {
      const rows = await this.rows.find({
        tenant,
        index: 'all',
        anyOf: ['all'],
        after,
        limit: NAMES_IN_A_READ,
      });
      yield* rows.map(({ state }) => state);
      after = rows[NAMES_IN_A_READ - 1]?.position;
    } while (after);
  }
}
