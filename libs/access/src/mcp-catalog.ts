import type { Config } from '@belay/config';
import { RowStorage } from '@belay/durable';
import type { Format, McpDefinition, McpTool } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import { type Key, NO_TENANT, type Store } from '@belay/store';

// What each MCP server or HTTP API offers, and what is pinned of it. tool-runner alone writes these rows.

export interface Offer {
  /** The server's own name for it. */
  ownName: string;
  name: string;
  definition: McpDefinition;
  problem?: string;
}

export interface CatalogEntry extends Omit<Offer, 'definition'> {
  pinned?: McpDefinition;
  offered?: McpDefinition;
}

export interface Catalog {
  server: string;
  /** Null until the server has first answered. */
  entries: CatalogEntry[] | null;
  error: string | null;
  changedAt: number;
}

export const MCP_CATALOGS: Format = { name: 'mcp_catalogs', format: 1 };

export const catalogKeyOf = (server: string): Key => ({ tenant: NO_TENANT, id: server });

export function statusOfEntry({ pinned, offered, problem }: CatalogEntry): McpTool['status'] {
  if (!offered) return 'missing';
  if (problem) return 'unusable';
  if (!pinned) return 'new';
  return pinned.digest === offered.digest ? 'active' : 'changed';
}

/** Those on the operator's allow-list. The others are pinned too, so that the list can grow. */
export function allowedEntries(config: Config, catalog?: Catalog): CatalogEntry[] {
  const server = catalog?.server ?? '';
  const patterns = (config.mcpServers.get(server) ?? config.httpTools.get(server))?.tools ?? [];
  return (catalog?.entries ?? []).filter(({ ownName }) =>
    patterns.some((pattern) => matchesGlob(pattern, ownName)),
  );
}

export function serversFor(config: Config, kind: 'mcp' | 'http', tenant: string): string[] {
  return [...config.serversOf(kind)].flatMap(([name, { tenants }]) =>
    tenants.some((pattern) => matchesGlob(pattern, tenant)) ? name : [],
  );
}

export const catalogRows = (store: Store): RowStorage<Catalog> =>
  new RowStorage(store, MCP_CATALOGS);
