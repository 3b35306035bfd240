import { digest, type Key, NO_TENANT, type Store, type Table } from '@belay/store';

// Keys are looked up before their tenant is known, so their rows belong to none.

/** One row, so that a new admin key replaces the old one. */
export const ADMIN_ROW: Key = { tenant: NO_TENANT, id: 'admin' };
export const keyRow = (hash: string): Key => ({ tenant: NO_TENANT, id: `key.${hash}` });
export const tenantRow = (id: string): Key => ({ tenant: NO_TENANT, id: `tenant.${id}` });

export interface StoredKey {
  v: 1;
  tenant: string;
  hash: string;
}

/** Keys are long and random, so a plain hash protects them. */
export function storedKey(tenant: string, key: string): StoredKey {
  return { v: 1, tenant, hash: digest(key) };
}

export function keyTable(store: Store): Table {
  return store.table('access');
}
