import type { ApiKey, UserTokenRequest } from '@belay/messages';
import { digest, type Key, NO_TENANT } from '@belay/store';

// What the gateway writes and every service reads. A key is looked up before its tenant is known,
// so its row belongs to none.

export const KEYS = { name: 'keys', format: 1, indexes: ['tenant'] } as const;
export const TENANTS = { name: 'tenants', format: 1 } as const;

export interface KeyRow extends ApiKey {
  tenant: string;
  hash: string;
}

export const USER_TOKENS = { name: 'user_tokens', format: 1, indexes: ['kind'] } as const;
export const USER_TOKEN_PREFIX = 'belay_user.';

export interface UserTokenRow extends Omit<UserTokenRequest, 'expiresInSeconds'> {
  id: string;
  tenant: string;
  hash: string;
  expiresAt: number;
  /** Of the key that made it, with which it is revoked. */
  keyId?: string;
}

export interface OperatorRow {
  hash: string;
}

/** One row, so that a new admin key replaces the old one. */
export const OPERATOR_ROW: Key = { tenant: NO_TENANT, id: 'operator' };

/** Keys are long and random, so a plain hash protects them. */
export function hashOf(key: string): { id: string; hash: string } {
  const hash = digest(key);
  return { id: `key_${digest(hash).slice(0, 24)}`, hash };
}

export const keyRowOf = (id: string): Key => ({ tenant: NO_TENANT, id });
export const tenantRowOf = (tenant: string): Key => ({ tenant, id: 'tenant' });
