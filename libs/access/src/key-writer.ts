import { randomBytes } from 'node:crypto';
import { DEFAULT_TENANT } from '@belay/messages';
import type { Store, Table } from '@belay/store';
import { ADMIN_ROW, keyRow, keyTable, storedKey, tenantRow } from './key-table.ts';

/** For the gateway alone. */
export class KeyWriter {
  private readonly table: Table;

  constructor(store: Store) {
    this.table = keyTable(store);
  }

  async setAdminKey(key: string): Promise<void> {
    const body = JSON.stringify(storedKey(DEFAULT_TENANT, key));
    const [row] = await this.table.get([ADMIN_ROW]);
    // A conflict means that another gateway has just set it.
    if (row?.body !== body)
      await this.table.put([{ ...ADMIN_ROW, version: (row?.version ?? 0) + 1, body }]);
  }

  /** Gives the new tenant's first key, or undefined if the tenant exists. */
  async addTenant(id: string): Promise<string | undefined> {
    if (id === DEFAULT_TENANT || (await this.table.get([tenantRow(id)]))[0]) return undefined;
    const key = `belay_${randomBytes(24).toString('base64url')}`;
    const stored = storedKey(id, key);
    // The key goes first: after a crash in between, nobody knows it and the id is still free.
    await this.table.put([{ ...keyRow(stored.hash), version: 1, body: JSON.stringify(stored) }]);
    const body = JSON.stringify({ v: 1, createdAt: Date.now() });
    const [isNew] = await this.table.put([{ ...tenantRow(id), version: 1, body }]);
    return isNew ? key : undefined;
  }
}
