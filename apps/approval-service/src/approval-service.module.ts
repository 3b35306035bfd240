import { Config } from '@belay/config';
import { Module } from '@nestjs/common';
import { ApprovalsConsumer } from './approvals/approvals.consumer.ts';
import { ApprovalsController } from './approvals/approvals.controller.ts';
import { Approvals } from './approvals/approvals.ts';
import { DeliveriesController } from './webhooks/deliveries.controller.ts';
import { Deliveries } from './webhooks/deliveries.ts';
import { NoticesConsumer } from './webhooks/notices.consumer.ts';
import { Webhooks } from './webhooks/webhooks.ts';

@Module({
  controllers: [ApprovalsController, ApprovalsConsumer, DeliveriesController, NoticesConsumer],
  providers: [
    Approvals,
    Deliveries,
    {
      provide: Webhooks,
      inject: [Config],
      useFactory: (config: Config) => new Webhooks(config, process.env),
    },
  ],
})
export class ApprovalServiceModule {}
