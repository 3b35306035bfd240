import { ActorOf, CallerOf, Tenant } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import type { Actor, ApiKey, Caller, NewKey, NewTenant, Page } from '@belay/messages';
import { KeyRequest, ListQuery, TenantRequest } from '@belay/messages';
import {
  Body,
  Controller,
  Delete,
  Get,
  Headers,
  HttpCode,
  Param,
  Post,
  Query,
} from '@nestjs/common';
import { secretFor } from './key-secrets.ts';
import { Keys } from './keys.ts';
import { Tenants } from './tenants.ts';

@Controller('v1')
export class AccessController {
  constructor(
    private readonly tenants: Tenants,
    private readonly keys: Keys,
  ) {}

  @Get('me')
  me(@CallerOf() caller: Caller): Caller {
    return caller;
  }

  @Post('tenants')
  @HttpCode(200)
  createTenant(
    @ActorOf() by: Actor,
    @Body(parsed(TenantRequest)) { id }: TenantRequest,
  ): Promise<NewTenant> {
    return this.tenants.create(id, by);
  }

  @Post('keys')
  @HttpCode(200)
  createKey(
    @CallerOf() { tenant, actor }: Caller,
    @Headers('authorization') authorization: string,
    @Body(parsed(KeyRequest)) { requestId, ...terms }: KeyRequest,
  ): Promise<NewKey> {
    const key = requestId && secretFor(authorization, tenant, requestId);
    return this.keys.create(tenant, terms, actor, key);
  }

  @Get('keys')
  listKeys(
    @Tenant() tenant: string,
    @Query(parsed(ListQuery)) query: ListQuery,
  ): Promise<Page<ApiKey>> {
    return this.keys.list(tenant, query);
  }

  @Delete('keys/:id')
  revokeKey(
    @CallerOf() { tenant, actor }: Caller,
    @Param('id', idOf('key')) id: string,
  ): Promise<ApiKey> {
    return this.keys.revoke(tenant, id, actor);
  }
}
