import { CallerOf, Tenant } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import type {
  Caller,
  Page,
  Pause,
  PauseRequest,
  PolicyRequest,
  TenantPolicy,
} from '@belay/messages';
import { Body, Controller, Param } from '@nestjs/common';
import { SettingsWriter } from './settings-writer.ts';

@Controller()
export class SettingsController {
  constructor(private readonly settings: SettingsWriter) {}

  @Serves('GET /v1/policy')
  async policy(@Tenant() tenant: string): Promise<TenantPolicy> {
    return (await this.settings.read(tenant)).policy;
  }

  @Serves('PUT /v1/policy')
  savePolicy(@CallerOf() caller: Caller, @Body() policy: PolicyRequest): Promise<TenantPolicy> {
    return this.settings.savePolicy(caller, policy);
  }

  @Serves('GET /v1/pauses')
  async pauses(@Tenant() tenant: string): Promise<Page<Pause>> {
    return { items: (await this.settings.read(tenant)).pauses, next: null };
  }

  @Serves('POST /v1/pauses')
  pause(@CallerOf() caller: Caller, @Body() request: PauseRequest): Promise<Pause> {
    return this.settings.pause(caller, request);
  }

  @Serves('DELETE /v1/pauses/:id')
  lift(@CallerOf() caller: Caller, @Param('id', idOf('pause')) id: string): Promise<Pause> {
    return this.settings.lift(caller, id);
  }
}
