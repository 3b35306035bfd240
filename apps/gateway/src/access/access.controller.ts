import type { IncomingHttpHeaders } from 'node:http';
import { ActorOf, CallerOf, credentialOf, Tenant } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import type {
  Actor,
  ApiKey,
  Caller,
  KeyRequest,
  ListQuery,
  NewKey,
  NewTenant,
  Page,
  TenantRequest,
  UserToken,
  UserTokenRequest,
} from '@belay/messages';
import { Body, Controller, Headers, Param, Query } from '@nestjs/common';
import { secretFor } from './key-secrets.ts';
import { Keys } from './keys.ts';
import { Tenants } from './tenants.ts';
import { UserTokens } from './user-tokens.ts';

@Controller()
export class AccessController {
  constructor(
    private readonly tenants: Tenants,
    private readonly keys: Keys,
    private readonly userTokens: UserTokens,
  ) {}

  @Serves('GET /v1/me')
  me(@CallerOf() caller: Caller): Caller {
    return caller;
  }

  @Serves('POST /v1/tenants')
  createTenant(@ActorOf() by: Actor, @Body() { id }: TenantRequest): Promise<NewTenant> {
    return this.tenants.create(id, by);
  }

  @Serves('POST /v1/keys')
  createKey(
    @CallerOf() { tenant, actor }: Caller,
    @Headers() headers: IncomingHttpHeaders,
    @Body() { requestId, ...terms }: KeyRequest,
  ): Promise<NewKey> {
    const key = requestId && secretFor(credentialOf(headers), tenant, requestId);
    return this.keys.create(tenant, terms, actor, key);
  }

  @Serves('POST /v1/user-tokens')
  createUserToken(
    @CallerOf() caller: Caller,
    @Body() request: UserTokenRequest,
  ): Promise<UserToken> {
    return this.userTokens.create(caller, request);
  }

  @Serves('GET /v1/keys')
  listKeys(@Tenant() tenant: string, @Query() query: ListQuery): Promise<Page<ApiKey>> {
    return this.keys.list(tenant, query);
  }

  @Serves('DELETE /v1/keys/:id')
  revokeKey(
    @CallerOf() { tenant, actor }: Caller,
    @Param('id', idOf('key')) id: string,
  ): Promise<ApiKey> {
    return this.keys.revoke(tenant, id, actor);
  }
}
