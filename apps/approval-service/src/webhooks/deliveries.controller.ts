import { CallerOf, Tenant } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import { type Caller, DeliveriesQuery, type Page, type WebhookDelivery } from '@belay/messages';
import { Controller, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { Deliveries } from './deliveries.ts';

@Controller('v1/webhook-deliveries')
export class DeliveriesController {
  constructor(private readonly deliveries: Deliveries) {}

  @Get()
  list(
    @Tenant() tenant: string,
    @Query(parsed(DeliveriesQuery)) query: DeliveriesQuery,
  ): Promise<Page<WebhookDelivery>> {
    return this.deliveries.list(tenant, query);
  }

  @Post(':id/retry')
  @HttpCode(200)
  retry(
    @CallerOf() caller: Caller,
    @Param('id', idOf('delivery')) id: string,
  ): Promise<WebhookDelivery> {
    return this.deliveries.retry(caller, id);
  }
}
