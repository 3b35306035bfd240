import { hashOf, type KeyRow, keyRowOf, KEYS, OPERATOR_ROW, type OperatorRow } from '@belay/access';
import { Durable, type Host, positionAt, RowStorage } from '@belay/durable';
import {
  type Actor,
  type ApiKey,
  BelayError,
  canonicalJson,
  type KeyRequest,
  type ListQuery,
  type NewKey,
  type Page,
  validationFailed,
} from '@belay/messages';
import { NO_TENANT } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { type KeyInput, keyMachine, viewOf } from './key-machine.ts';
import { randomSecret } from './key-secrets.ts';

function requireSame(stored: KeyRow, asked: KeyRow): void {
  const fault = stored.revokedAt
    ? 'The key of this requestId has been revoked.'
    : canonicalJson({ ...stored, createdAt: asked.createdAt }) !== canonicalJson(asked) &&
      'This requestId has made a key with other fields.';
  if (fault) throw new BelayError('conflict', `${fault} Send a new one for a new key.`);
}

@Injectable()
export class Keys {
  private readonly rows: RowStorage<KeyRow, 'tenant'>;
  private readonly host: Host<KeyRow, KeyInput, KeyRow>;

  constructor(private readonly durable: Durable) {
    this.rows = new RowStorage<KeyRow, 'tenant'>(durable.store, KEYS, {
      indexes: KEYS.indexes,
      listing: ({ id, tenant, createdAt }) => ({
        position: positionAt(Date.parse(createdAt), id),
        keys: { tenant },
      }),
    });
    this.host = durable.hostRows(keyMachine, this.rows);
  }

  async setOperatorKey(key: string): Promise<void> {
    const table = this.durable.store.table(KEYS.name, KEYS.indexes);
    const state: OperatorRow = { hash: hashOf(key).hash };
    const body = JSON.stringify({ v: KEYS.format, state });
    const [row] = await table.get([OPERATOR_ROW]);
    // A conflict means that another gateway has just set it.
    if (row?.body !== body)
      await table.put([{ ...OPERATOR_ROW, version: (row?.version ?? 0) + 1, body }]);
  }

  /** The same `key` again makes nothing, and gives the same answer. */
  async create(
    tenant: string,
    request: Omit<KeyRequest, 'requestId'>,
    createdBy: Actor,
    key = randomSecret(),
  ): Promise<NewKey> {
    const now = this.durable.clock.now();
    if (request.expiresAt && Date.parse(request.expiresAt) <= now)
      throw validationFailed([{ path: 'expiresAt', message: 'This is past. Give a later time.' }]);
    const createdAt = new Date(now).toISOString();
    const history = { createdAt, createdBy, revokedAt: null, revokedBy: null };
    const row = { ...hashOf(key), tenant, ...request, ...history };
    const { state } = await this.host.submit(keyRowOf(row.id), { type: 'create', row });
    requireSame(state as KeyRow, row);
    return { ...viewOf(state as KeyRow), key };
  }

  async list(tenant: string, { after, limit }: ListQuery): Promise<Page<ApiKey>> {
    const where = { tenant: NO_TENANT, index: 'tenant' as const, anyOf: [tenant] };
    const { items, next } = await this.rows.search({ ...where, after, limit });
    return { items: items.map(viewOf), next };
  }

  async revoke(tenant: string, id: string, by: Actor): Promise<ApiKey> {
    if ((await this.host.read(keyRowOf(id)))?.tenant !== tenant)
      throw new BelayError('not_found', 'There is no such key. GET /v1/keys lists their ids.');
    return viewOf((await this.host.submit(keyRowOf(id), { type: 'revoke', by })).state as KeyRow);
  }
}
