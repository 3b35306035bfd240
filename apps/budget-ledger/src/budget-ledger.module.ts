import { Config, PriceList } from '@belay/config';
import { Module } from '@nestjs/common';
import { BudgetEvents } from './budgets/budget-events.ts';
import { BudgetsController } from './budgets/budgets.controller.ts';
import { Budgets } from './budgets/budgets.ts';
import { FullestUsers } from './budgets/fullest-users.ts';
import { UserErasures } from './erasures/user-erasures.ts';
import { IdleCounters } from './holds/idle-counters.ts';
import { LedgerConsumer } from './holds/ledger.consumer.ts';
import { Ledger } from './holds/ledger.ts';
import { LimitCountsController } from './holds/limit-counts.controller.ts';
import { SpendProjection } from './spend/spend-projection.ts';
import { SpendReport } from './spend/spend-report.ts';
import { SpendController } from './spend/spend.controller.ts';

@Module({
  controllers: [LedgerConsumer, BudgetsController, SpendController, LimitCountsController],
  providers: [
    Ledger,
    IdleCounters,
    Budgets,
    BudgetEvents,
    FullestUsers,
    SpendProjection,
    SpendReport,
    UserErasures,
    {
      provide: PriceList,
      inject: [Config],
      useFactory: (config: Config) => PriceList.load(config),
    },
  ],
})
export class BudgetLedgerModule {}
