import type { Config } from '@belay/config';
import { RowStorage } from '@belay/durable';
import { BelayError, type Caller, DEFAULT_TENANT, Id } from '@belay/messages';
import type { Store } from '@belay/store';
import { LRUCache } from 'lru-cache';
import {
  hashOf,
  type KeyRow,
  keyRowOf,
  KEYS,
  OPERATOR_ROW,
  type OperatorRow,
  tenantRowOf,
  TENANTS,
  USER_TOKEN_PREFIX,
  USER_TOKENS,
  type UserTokenRow,
} from './key-rows.ts';
import { Tokens } from './tokens.ts';

/** Also how long a revoked key still works. */
const CACHE_MS = 2000;

const unauthenticated = (message: string): BelayError => new BelayError('unauthenticated', message);

function unavailable(): never {
  throw new BelayError('unavailable', 'The key could not be checked. Send the request again.');
}

/** Tells whose a key or a token is. Every service asks for itself. */
export class Callers {
  private readonly keys: RowStorage<KeyRow | OperatorRow, 'tenant'>;
  private readonly tenants: RowStorage<unknown>;
  private readonly userTokens: RowStorage<UserTokenRow, 'kind'>;
  private readonly tokens: Tokens;
  private readonly known = new LRUCache<string, Caller, { credential: string; tenant?: string }>({
    max: 10_000,
    ttl: CACHE_MS,
    ignoreFetchAbort: true,
    fetchMethod: (_name, _stale, { context }) => this.lookUp(context.credential, context.tenant),
  });

  constructor(
    store: Store,
    config: Config,
    private readonly now: () => number,
  ) {
    this.keys = new RowStorage(store, KEYS, { indexes: KEYS.indexes, listing: () => undefined });
    this.tenants = new RowStorage(store, TENANTS);
    this.userTokens = new RowStorage(store, USER_TOKENS, {
      indexes: USER_TOKENS.indexes,
      listing: () => undefined,
    });
    this.tokens = new Tokens(config.oidc);
  }

  /** `tenant` is the one that the request names, if it does. */
  identify(credential: string, tenant: string | undefined): Promise<Caller> {
    return this.known.forceFetch(`${credential} ${tenant ?? ''}`, {
      context: { credential, tenant },
    });
  }

  private async lookUp(credential: string, named: string | undefined): Promise<Caller> {
    const caller = credential.startsWith(USER_TOKEN_PREFIX)
      ? await this.userOf(credential)
      : ((await this.holderOf(credential)) ?? (await this.bearerOf(credential)));
    if (!named || named === caller.tenant) return caller;
    if (caller.actor.via !== 'operator')
      throw new BelayError(
        'forbidden',
        'Only the admin key acts for another tenant. Remove Belay-Tenant.',
      );
    if (await this.exists(named)) return { ...caller, tenant: named };
    throw new BelayError('not_found', 'Belay-Tenant names no tenant. Check its id.');
  }

  private async holderOf(key: string): Promise<Caller | undefined> {
    const { id, hash } = hashOf(key);
    const [operator, own] = await this.keys.get([OPERATOR_ROW, keyRowOf(id)]).catch(unavailable);
    if (operator?.hash === hash) {
      const actor = { name: 'operator', via: 'operator' } as const;
      return { tenant: DEFAULT_TENANT, actor, roles: ['admin'], groups: [] };
    }
    if (own?.hash !== hash) return undefined;
    const { tenant, name, roles, groups, agents, tools, mcpServers, requestsPerSecond } =
      own as KeyRow;
    const fault = this.faultOf(own as KeyRow);
    if (fault) throw unauthenticated(`This key ${fault}. Ask an admin for a new one.`);
    const actor = { name, via: 'key', keyId: id } as const;
    return { tenant, actor, roles, groups, agents, tools, mcpServers, requestsPerSecond };
  }

  private faultOf({ revokedAt, expiresAt }: KeyRow): string | undefined {
    if (revokedAt) return 'is revoked';
    return expiresAt && Date.parse(expiresAt) <= this.now() ? 'has expired' : undefined;
  }

  private async userOf(token: string): Promise<Caller> {
    const { id, hash } = hashOf(token);
    const [row] = await this.userTokens.get([keyRowOf(id)]).catch(unavailable);
    const [maker] = row?.keyId ? await this.keys.get([keyRowOf(row.keyId)]).catch(unavailable) : [];
    if (
      row?.hash !== hash ||
      row.expiresAt <= this.now() ||
      (maker && this.faultOf(maker as KeyRow))
    )
      throw unauthenticated('This session has ended. Sign in again.');
    const { tenant, user: name, agents, context, variables } = row;
    const actor = { name, via: 'user' } as const;
    return { tenant, actor, roles: [], groups: [], agents, ofUser: { context, variables } };
  }

  private async bearerOf(token: string): Promise<Caller> {
    if (!/^eyJ[\w-]+\.[\w-]+\.[\w-]*$/.test(token))
      throw unauthenticated("Unknown key. Use the admin's or a tenant's.");
    const caller = await this.tokens.verify(token);
    if (await this.exists(caller.tenant)) return caller;
    throw unauthenticated(
      'The token is for a tenant that does not exist. Add it with POST /v1/tenants.',
    );
  }

  private async exists(tenant: string): Promise<boolean> {
    if (tenant === DEFAULT_TENANT) return true;
    if (!Id.safeParse(tenant).success) return false;
    return (await this.tenants.get([tenantRowOf(tenant)]).catch(unavailable))[0] !== undefined;
  }
}
