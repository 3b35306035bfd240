import { CallerOf, Tenant } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import type { Caller, DeliveriesQuery, Page, WebhookDelivery } from '@belay/messages';
import { Controller, Param, Query } from '@nestjs/common';
import { Deliveries } from './deliveries.ts';

@Controller()
export class DeliveriesController {
  constructor(private readonly deliveries: Deliveries) {}

  @Serves('GET /v1/webhook-deliveries')
  list(@Tenant() tenant: string, @Query() query: DeliveriesQuery): Promise<Page<WebhookDelivery>> {
    return this.deliveries.list(tenant, query);
  }

  @Serves('POST /v1/webhook-deliveries/:id/retry')
  retry(
    @CallerOf() caller: Caller,
    @Param('id', idOf('delivery')) id: string,
  ): Promise<WebhookDelivery> {
    return this.deliveries.retry(caller, id);
  }
}
