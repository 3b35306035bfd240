import { CallerOf, Tenant } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import {
  type Caller,
  type Page,
  type Pause,
  PauseRequest,
  PolicyRequest,
  type TenantPolicy,
} from '@belay/messages';
import { Body, Controller, Delete, Get, HttpCode, Param, Post, Put } from '@nestjs/common';
import { SettingsWriter } from './settings-writer.ts';

@Controller('v1')
export class SettingsController {
  constructor(private readonly settings: SettingsWriter) {}

  @Get('policy')
  async policy(@Tenant() tenant: string): Promise<TenantPolicy> {
    return (await this.settings.read(tenant)).policy;
  }

  @Put('policy')
  savePolicy(
    @CallerOf() caller: Caller,
    @Body(parsed(PolicyRequest)) policy: PolicyRequest,
  ): Promise<TenantPolicy> {
    return this.settings.savePolicy(caller, policy);
  }

  @Get('pauses')
  async pauses(@Tenant() tenant: string): Promise<Page<Pause>> {
    return { items: (await this.settings.read(tenant)).pauses, next: null };
  }

  @Post('pauses')
  @HttpCode(200)
  pause(
    @CallerOf() caller: Caller,
    @Body(parsed(PauseRequest)) request: PauseRequest,
  ): Promise<Pause> {
    return this.settings.pause(caller, request);
  }

  @Delete('pauses/:id')
  lift(@CallerOf() caller: Caller, @Param('id', idOf('pause')) id: string): Promise<Pause> {
    return this.settings.lift(caller, id);
  }
}
