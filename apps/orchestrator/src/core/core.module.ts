import { Module } from '@nestjs/common';
import { AgentsModule } from '../agents/agents.module.ts';
import { EventFeed } from './events/event-feed.ts';
import { EventsController } from './events/events.controller.ts';
import { TextWatch } from './events/text-watch.ts';
import { FailedRuns } from './lists/failed-runs.ts';
import { RunIndex } from './lists/run-index.ts';
import { FilesController } from './runs/files.controller.ts';
import { RunQuota } from './runs/run-quota.ts';
import { RunTelemetry } from './runs/run-telemetry.ts';
import { RunWatch } from './runs/run-watch.ts';
import { RunsConsumer } from './runs/runs.consumer.ts';
import { RunsController } from './runs/runs.controller.ts';
import { Runs } from './runs/runs.ts';
import { StartTurns } from './runs/start-turns.ts';
import { Starts } from './runs/starts.ts';
import { TaskIntake } from './runs/task-intake.ts';
import { WaitsController } from './runs/waits.controller.ts';
import { Waits } from './runs/waits.ts';
import { ThreadsController } from './threads/threads.controller.ts';
import { Threads } from './threads/threads.ts';
import { UserRequests } from './users/user-requests.ts';

const EXPORTED = [
  Runs,
  Waits,
  RunWatch,
  TextWatch,
  EventFeed,
  RunIndex,
  FailedRuns,
  Threads,
  RunQuota,
  StartTurns,
  Starts,
];

/** Runs and threads. It knows no feature that is built on them. */
@Module({
  imports: [AgentsModule],
  controllers: [
    RunsController,
    EventsController,
    WaitsController,
    FilesController,
    ThreadsController,
    RunsConsumer,
  ],
  providers: [...EXPORTED, UserRequests, TaskIntake, RunTelemetry],
  exports: [AgentsModule, ...EXPORTED],
})
export class CoreModule {}
