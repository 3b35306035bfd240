import {
  allowedEntries,
  type Catalog,
  type CatalogEntry,
  MCP_CATALOGS,
  type Offer,
  statusOfEntry,
} from '@belay/access';
import { noticeOf } from '@belay/bus';
import type { Config } from '@belay/config';
import type { RowMachine } from '@belay/durable';
import {
  BelayError,
  canonicalJson,
  DEFAULT_TENANT,
  type McpAcceptance,
  suggest,
} from '@belay/messages';

export type CatalogInput =
  | { type: 'listed'; offers: Offer[] }
  /** By the operator's own file, so there is nothing to accept. */
  | { type: 'declared'; offers: Offer[] }
  | { type: 'failed'; error: string }
  | ({ type: 'accept' } & McpAcceptance);

/** The first listing is trusted. After that, only the operator pins. */
function afterListing(before: CatalogEntry[] | null, offers: Offer[]): CatalogEntry[] {
  const entries = new Map<string, CatalogEntry>();
  for (const { name, ownName, pinned } of before ?? [])
    if (pinned) entries.set(name, { name, ownName, pinned });
  for (const { definition: offered, ...offer } of offers) {
    const pinned = before || offer.problem ? entries.get(offer.name)?.pinned : offered;
    entries.set(offer.name, { ...offer, pinned, offered });
  }
  return [...entries.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function afterAcceptance(entries: CatalogEntry[], { tool, digest }: McpAcceptance): CatalogEntry[] {
  const entry = entries.find(({ name }) => name === tool);
  if (!entry?.offered) {
    const offered = entries.flatMap(({ name, offered }) => (offered ? name : []));
    throw new BelayError('not_found', `The server offers no "${tool}". ${suggest(tool, offered)}`);
  }
  if (entry.problem) throw new BelayError('conflict', `It cannot be used. ${entry.problem}`);
  if (entry.offered.digest !== digest)
    throw new BelayError('conflict', 'The server offers another definition now. Read it again.');
  return entries.map((one) => (one === entry ? { ...entry, pinned: entry.offered } : one));
}

export const catalogMachine = (config: Config): RowMachine<Catalog, CatalogInput> => ({
  ...MCP_CATALOGS,
  decide(stored, input, { id: server, now }) {
    const before = stored ?? { server, entries: null, error: null, changedAt: now };
    const after = { ...before };
    if (input.type === 'failed') after.error = input.error;
    if (input.type === 'accept') after.entries = afterAcceptance(before.entries ?? [], input);
    if ('offers' in input) {
      const pins = input.type === 'listed' ? before.entries : null;
      Object.assign(after, { entries: afterListing(pins, input.offers), error: null });
    }
    return canonicalJson(after) === canonicalJson(before) ? [] : [{ ...after, changedAt: now }];
  },
  owed: (catalog) =>
    allowedEntries(config, catalog).flatMap((entry) => {
      const { name: tool, pinned, offered } = entry;
      const status = statusOfEntry(entry);
      if (status === 'active' || config.httpTools.has(catalog.server)) return [];
      return noticeOf(DEFAULT_TENANT, `${tool} ${pinned?.digest} ${offered?.digest}`, {
        type: 'mcp.quarantined',
        at: catalog.changedAt,
        data: { server: catalog.server, tool, status },
      });
    }),
  dueAt: () => null,
});
