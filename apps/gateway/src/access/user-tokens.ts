import { randomBytes } from 'node:crypto';
import {
  hashOf,
  keyRowOf,
  requireAgent,
  USER_TOKEN_PREFIX,
  USER_TOKENS,
  type UserTokenRow,
} from '@belay/access';
import { Durable, positionAt, RowStorage } from '@belay/durable';
import type { Caller, UserToken, UserTokenRequest } from '@belay/messages';
import { NO_TENANT } from '@belay/store';
import { Injectable } from '@nestjs/common';

const SWEEP_MS = 60_000;
const ROWS_IN_A_SWEEP = 1000;

/** A token is random and only its hash is stored, so it shows no context, and a backup can forge none. */
@Injectable()
export class UserTokens {
  private readonly rows: RowStorage<UserTokenRow, 'kind'>;

  constructor(private readonly durable: Durable) {
    this.rows = new RowStorage<UserTokenRow, 'kind'>(durable.store, USER_TOKENS, {
      indexes: USER_TOKENS.indexes,
      listing: ({ id, expiresAt }) => ({
        position: positionAt(expiresAt, id),
        keys: { kind: 'user' },
      }),
    });
    durable.every(SWEEP_MS, 'removing expired tokens', () => this.sweep());
  }

  async create(caller: Caller, request: UserTokenRequest): Promise<UserToken> {
    const { expiresInSeconds, ...terms } = request;
    for (const agent of terms.agents) requireAgent(caller, agent);
    const token = USER_TOKEN_PREFIX + randomBytes(24).toString('base64url');
    const expiresAt = this.durable.clock.now() + Math.ceil(expiresInSeconds * 1000);
    const { tenant, actor } = caller;
    const state = { ...terms, ...hashOf(token), tenant, expiresAt, keyId: actor.keyId };
    await this.rows.put([{ key: keyRowOf(state.id), version: 1, state }]);
    return { token, expiresAt: new Date(expiresAt).toISOString() };
  }

  private async sweep(): Promise<void> {
    const before = positionAt(this.durable.clock.now(), '');
    const query = { tenant: NO_TENANT, index: 'kind' as const, anyOf: ['user'], before };
    for (let hasMore = true; hasMore;) {
      const { items, next } = await this.rows.search({ ...query, limit: ROWS_IN_A_SWEEP });
      if (items.length > 0) await this.rows.remove(items.map(({ id }) => keyRowOf(id)));
      hasMore = next !== null;
    }
  }
}
