import { Module } from '@nestjs/common';
import { CoreModule } from '../core/core.module.ts';
import { LabModule } from '../lab/lab.module.ts';
import { BatchDriver } from './batches/batch-driver.ts';
import { BatchErasures } from './batches/batch-erasures.ts';
import { BatchRows } from './batches/batch-rows.ts';
import { BatchRuns } from './batches/batch-runs.ts';
import { BatchesController } from './batches/batches.controller.ts';
import { Batches } from './batches/batches.ts';
import { StoredInputs } from './batches/stored-inputs.ts';
import { ErasuresConsumer } from './erasures/erasures.consumer.ts';
import { ErasuresController } from './erasures/erasures.controller.ts';
import { Erasures } from './erasures/erasures.ts';
import { Retentions } from './erasures/retention.ts';
import { RunRemains } from './erasures/run-remains.ts';
import { ListsController } from './lists/lists.controller.ts';
import { AgentsAsTools } from './mcp/agents-as-tools.ts';
import { McpController } from './mcp/mcp.controller.ts';
import { JournalScan } from './republishing/journal-scan.ts';
import { Republisher } from './republishing/republisher.ts';
import { RepublishingController } from './republishing/republishing.controller.ts';
import { ScheduleDriver } from './schedules/schedule-driver.ts';
import { SchedulesController } from './schedules/schedules.controller.ts';
import { Schedules } from './schedules/schedules.ts';

/** What an operator runs or reads across many runs. */
@Module({
  imports: [CoreModule, LabModule],
  controllers: [
    ListsController,
    SchedulesController,
    BatchesController,
    ErasuresController,
    ErasuresConsumer,
    RepublishingController,
    McpController,
  ],
  providers: [
    Schedules,
    ScheduleDriver,
    Batches,
    BatchDriver,
    BatchRuns,
    BatchRows,
    StoredInputs,
    BatchErasures,
    Erasures,
    RunRemains,
    Retentions,
    JournalScan,
    Republisher,
    AgentsAsTools,
  ],
})
export class OperationsModule {}
