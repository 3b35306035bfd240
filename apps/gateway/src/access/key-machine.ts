import { type KeyRow, KEYS } from '@belay/access';
import { auditOf, type Outgoing } from '@belay/bus';
import type { RowMachine } from '@belay/durable';
import type { Actor, ApiKey } from '@belay/messages';

export type KeyInput = { type: 'create'; row: KeyRow } | { type: 'revoke'; by: Actor };

export function viewOf({ tenant, hash, ...key }: KeyRow): ApiKey {
  return key;
}

function owed(row: KeyRow): Outgoing[] {
  const { createdAt, createdBy, revokedAt, revokedBy, ...data } = viewOf(row);
  const changes = [
    ['key.created', createdAt, createdBy],
    ['key.revoked', revokedAt, revokedBy],
  ] as const;
  return changes.flatMap(([type, at, actor]) =>
    at && actor ? auditOf(row.tenant, row.id, { type, at: Date.parse(at), actor, data }) : [],
  );
}

export const keyMachine: RowMachine<KeyRow, KeyInput> = {
  ...KEYS,
  decide(row, input, { now }) {
    if (!row) return input.type === 'create' ? [input.row] : [];
    if (input.type !== 'revoke' || row.revokedAt) return [];
    return [{ ...row, revokedAt: new Date(now).toISOString(), revokedBy: input.by }];
  },
  owed,
  dueAt: () => null,
};
