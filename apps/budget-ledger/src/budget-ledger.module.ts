import { Module } from '@nestjs/common';
import { LedgerConsumer } from './holds/ledger.consumer.ts';
import { Ledger } from './holds/ledger.ts';
import { SpendProjection } from './spend/spend-projection.ts';
import { SpendReport } from './spend/spend-report.ts';
import { SpendController } from './spend/spend.controller.ts';

@Module({
  controllers: [LedgerConsumer, SpendController],
  providers: [Ledger, SpendProjection, SpendReport],
})
export class BudgetLedgerModule {}
