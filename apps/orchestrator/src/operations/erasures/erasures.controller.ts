import { CallerOf, Tenant } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import type { Caller, ErasureRequest, Page, Retention, RunErasure } from '@belay/messages';
import { Body, Controller, Param } from '@nestjs/common';
import { BatchErasures } from '../batches/batch-erasures.ts';
import { Erasures } from './erasures.ts';
import { Retentions } from './retention.ts';

@Controller()
export class ErasuresController {
  constructor(
    private readonly erasures: Erasures,
    private readonly retentions: Retentions,
    private readonly batches: BatchErasures,
  ) {}

  @Serves('POST /v1/erasures')
  async erase(
    @CallerOf() caller: Caller,
    @Body() request: ErasureRequest,
  ): Promise<Page<RunErasure>> {
    // First, or they would go on starting runs for the user.
    if (request.user !== undefined)
      await this.batches.ofUser(caller.tenant, request.user, caller.actor);
    return this.erasures.request(caller, request);
  }

  @Serves('GET /v1/erasures/:id')
  erasure(@Tenant() tenant: string, @Param('id', idOf('run')) id: string): Promise<RunErasure> {
    return this.erasures.get({ tenant, id });
  }

  @Serves('GET /v1/retention')
  retention(@Tenant() tenant: string): Promise<Retention> {
    return this.retentions.of(tenant);
  }

  @Serves('PUT /v1/retention')
  saveRetention(@CallerOf() caller: Caller, @Body() retention: Retention): Promise<Retention> {
    return this.retentions.save(caller, retention);
  }
}
