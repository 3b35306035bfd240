import { BelayError } from '@belay/messages';
import { digest, type Store, type Table } from '@belay/store';
import { LRUCache } from 'lru-cache';
import { ADMIN_ROW, keyRow, keyTable, type StoredKey } from './key-table.ts';

export interface Caller {
  tenant: string;
  isAdmin: boolean;
}

/** Also how long a replaced key still works. */
const CACHE_MS = 3000;

/** Tells whose a key is. Every service asks for itself. */
export class Keys {
  private readonly table: Table;
  private readonly callers = new LRUCache<string, Caller>({
    max: 10_000,
    ttl: CACHE_MS,
    fetchMethod: (hash) => this.lookUp(hash),
  });

  constructor(store: Store) {
    this.table = keyTable(store);
  }

  callerOf(key: string): Promise<Caller | undefined> {
    return this.callers.fetch(digest(key));
  }

  private async lookUp(hash: string): Promise<Caller | undefined> {
    const rows = await this.table.get([ADMIN_ROW, keyRow(hash)]).catch(() => {
      throw new BelayError('unavailable', 'The key could not be checked. Send the request again.');
    });
    const [admin, own] = rows.map((row) => row && (JSON.parse(row.body) as StoredKey));
    if (admin?.hash === hash) return { tenant: admin.tenant, isAdmin: true };
    return own && { tenant: own.tenant, isAdmin: false };
  }
}
