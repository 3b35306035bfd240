import {
  allowedEntries,
  type Catalog,
  catalogKeyOf,
  catalogRows,
  serversFor,
  statusOfEntry,
} from '@belay/access';
import { Config } from '@belay/config';
import { Durable, type Host } from '@belay/durable';
import type { McpServer } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { type CatalogInput, catalogMachine } from './catalog-machine.ts';

/** The tools of each MCP server and HTTP API, as the orchestrator reads them. */
@Injectable()
export class Catalogs {
  private readonly host: Host<Catalog, CatalogInput, Catalog>;

  constructor(
    durable: Durable,
    private readonly config: Config,
  ) {
    this.host = durable.hostRows(catalogMachine(config), catalogRows(durable.store));
  }

  async record(name: string, news: CatalogInput): Promise<McpServer> {
    return this.viewOf(name, (await this.host.submit(catalogKeyOf(name), news)).state);
  }

  /** Without a tenant, as the operator sees them. */
  list(tenant?: string): Promise<McpServer[]> {
    const names = (['mcp', 'http'] as const).flatMap((kind) =>
      tenant ? serversFor(this.config, kind, tenant) : [...this.config.serversOf(kind).keys()],
    );
    return Promise.all(
      names.map(async (name) => {
        const server = this.viewOf(name, await this.host.read(catalogKeyOf(name)));
        return tenant ? { ...server, error: undefined } : server;
      }),
    );
  }

  private viewOf(name: string, catalog: Catalog | undefined): McpServer {
    const tools = allowedEntries(this.config, catalog).map((entry) => {
      const { ownName, offered, ...rest } = entry;
      const status = statusOfEntry(entry);
      return { ...rest, status, ...(status !== 'active' && { offered }) };
    });
    if (catalog?.error) return { name, status: 'down', error: catalog.error, tools };
    const isHttp = this.config.httpTools.has(name) || undefined;
    return { name, isHttp, status: catalog ? 'up' : 'connecting', tools };
  }
}
