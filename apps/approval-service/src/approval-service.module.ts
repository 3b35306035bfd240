import { Module } from '@nestjs/common';
import { ApprovalsConsumer } from './approvals.consumer.ts';
import { ApprovalsController } from './approvals.controller.ts';
import { Approvals } from './approvals.ts';

@Module({ controllers: [ApprovalsController, ApprovalsConsumer], providers: [Approvals] })
export class ApprovalServiceModule {}
