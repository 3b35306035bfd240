import { type Offer, serversFor } from '@belay/access';
import { Config } from '@belay/config';
import { Durable } from '@belay/durable';
import { BelayError, type McpAcceptance, type McpServer, suggest } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type Resident, undone } from '../residents/resident.ts';
import type { CatalogInput } from './catalog-machine.ts';
import { Catalogs } from './catalogs.ts';
import { Connection } from './connection.ts';

@Injectable()
export class McpServers implements OnModuleInit {
  private readonly noted = new Set<string>();
  private readonly connections = new Map<string, Connection>();

  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
    private readonly catalogs: Catalogs,
  ) {
    for (const [name, settings] of config.mcpServers) {
      const { tools, idempotent, readOnly, repeatable } = settings;
      const patterns = [...tools, ...idempotent, ...readOnly, ...repeatable];
      const record = (news: CatalogInput) => {
        if (news.type === 'listed') this.noteIdlePatterns(name, patterns, news.offers);
        return catalogs.record(name, news);
      };
      this.connections.set(name, new Connection(name, settings, record));
    }
  }

  /** A server that is slow or down holds up no start. */
  onModuleInit(): void {
    for (const [name, connection] of this.connections) {
      void connection.refresh();
      this.durable.every(1000, `listing the tools of ${name}`, () => connection.refreshIfDue());
    }
  }

  residentOf(server: string): Resident {
    const connection = this.connections.get(server);
    const message = `The MCP server ${server} is no longer in belay.yaml.`;
    return {
      maxConcurrent: this.config.mcpServers.get(server)?.maxConcurrent ?? 100,
      perform: async (assignment) =>
        connection && serversFor(this.config, 'mcp', assignment.tenant).includes(server)
          ? connection.call(assignment)
          : undone(assignment, message),
    };
  }

  async accept(name: string, acceptance: McpAcceptance): Promise<McpServer> {
    if (!this.connections.has(name)) {
      const hint = suggest(name, [...this.connections.keys()]);
      throw new BelayError('not_found', `belay.yaml has no MCP server "${name}". ${hint}`);
    }
    const server = await this.catalogs.record(name, { type: 'accept', ...acceptance });
    this.durable.log.info(acceptance, 'the operator accepted an MCP tool');
    return server;
  }

  async close(): Promise<void> {
    await Promise.all([...this.connections.values()].map((connection) => connection.close()));
  }

  private noteIdlePatterns(server: string, patterns: string[], offers: Offer[]): void {
    for (const pattern of patterns) {
      const key = `${server} ${pattern}`;
      if (this.noted.has(key) || offers.some(({ ownName }) => matchesGlob(pattern, ownName)))
        continue;
      this.noted.add(key);
      this.durable.log.warn(
        { server, pattern },
        'a pattern in belay.yaml matches no tool of this MCP server',
      );
    }
  }
}
