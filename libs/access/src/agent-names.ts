import { RowStorage } from '@belay/durable';
import type { Format } from '@belay/messages';
import type { Store } from '@belay/store';

const NAMES_IN_A_READ = 1000;

export interface AgentName {
  name: string;
  /** Of all its versions, with `SERVER.*` for an MCP server's. Absent until `fillTools` has come to a row of format 1. */
  tools?: string[];
}

const FORMAT: Format = {
  name: 'agent_names',
  format: 2,
  migrations: { 1: ({ state: name }: { state: string }) => ({ state: { name } }) },
};

/** The values in the index. Format 1 knew only the first. */
const [WITHOUT_TOOLS, WITH_TOOLS] = ['all', 'tools'];

/**
 * Each tenant's agents, since journals cannot be listed. A name may have no journal yet. The
 * orchestrator alone writes these rows.
 */
export class AgentNames {
  private readonly rows: RowStorage<AgentName, 'all'>;

  constructor(store: Store) {
    this.rows = new RowStorage<AgentName, 'all'>(store, FORMAT, {
      indexes: ['all'],
      listing: ({ name }) => ({ position: name, keys: { all: WITH_TOOLS } }),
    });
  }

  /** The tools that are there stay, since runs of older versions may still call them. */
  async add(tenant: string, name: string, added: string[]): Promise<void> {
    const key = { tenant, id: name };
    for (let isStored = false; !isStored;) {
      const { version, state } = await this.rows.latest(key);
      const tools = [...new Set([...(state?.tools ?? []), ...added])];
      if (tools.length === state?.tools?.length) return;
      const row = { key, version: version + 1, state: { name, tools } };
      [isStored = false] = await this.rows.put([row]);
    }
  }

  /** Completes the rows that format 1 left, in every tenant. */
  async fillTools(toolsOf: (tenant: string, name: string) => Promise<string[]>): Promise<void> {
    for (const { tenant, value } of await this.rows.count('all')) {
      if (value !== WITHOUT_TOOLS) continue;
      for (const name of await this.rows.idsOf(tenant, 'all', [value]))
        await this.add(tenant, name, await toolsOf(tenant, name));
    }
  }

  async *after(tenant: string, after?: string): AsyncGenerator<AgentName> {
    do {
      const rows = await this.rows.find({
        tenant,
        index: 'all',
        anyOf: [WITHOUT_TOOLS, WITH_TOOLS],
        after,
        limit: NAMES_IN_A_READ,
      });
      yield* rows.map(({ state }) => state);
      after = rows[NAMES_IN_A_READ - 1]?.position;
    } while (after);
  }
}
