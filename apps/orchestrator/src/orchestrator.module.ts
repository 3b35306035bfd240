import { Config, readAgentFiles, refuseFile } from '@belay/config';
import { BelayError, childrenFirst, DEFAULT_TENANT } from '@belay/messages';
import { Module, type OnModuleInit } from '@nestjs/common';
import { AgentListController, AgentsController } from './agents/agents.controller.ts';
import { Agents } from './agents/agents.ts';
import { DryRunController } from './agents/dry-run.controller.ts';
import { ErasuresConsumer } from './erasures/erasures.consumer.ts';
import { ErasuresController } from './erasures/erasures.controller.ts';
import { Erasures } from './erasures/erasures.ts';
import { Retentions } from './erasures/retention.ts';
import { RunRemains } from './erasures/run-remains.ts';
import { EventFeed } from './events/event-feed.ts';
import { EventsController } from './events/events.controller.ts';
import { TextWatch } from './events/text-watch.ts';
import { Families } from './forks/families.ts';
import { Forks } from './forks/forks.ts';
import { RunCountsController } from './lists/run-counts.controller.ts';
import { PolicyTestsController } from './policy-tests/policy-tests.controller.ts';
import { PolicyTests } from './policy-tests/policy-tests.ts';
import { JournalScan } from './republishing/journal-scan.ts';
import { Republisher } from './republishing/republisher.ts';
import { RepublishingController } from './republishing/republishing.controller.ts';
import { RequestsController } from './requests/requests.controller.ts';
import { RunQuota } from './runs/run-quota.ts';
import { TrajectoriesController } from './trajectories/trajectories.controller.ts';
import { TrialsController } from './trials/trials.controller.ts';
import { Trials } from './trials/trials.ts';
import { ListsController } from './lists/lists.controller.ts';
import { RunIndex } from './lists/run-index.ts';
import { AgentsAsTools } from './mcp/agents-as-tools.ts';
import { McpController } from './mcp/mcp.controller.ts';
import { FailedRuns } from './resumes/failed-runs.ts';
import { Resumes } from './resumes/resumes.ts';
import { FilesController } from './runs/files.controller.ts';
import { RunTelemetry } from './runs/run-telemetry.ts';
import { StartTurns } from './runs/start-turns.ts';
import { TaskIntake } from './runs/task-intake.ts';
import { RunWatch } from './runs/run-watch.ts';
import { RunsConsumer } from './runs/runs.consumer.ts';
import { RunsController } from './runs/runs.controller.ts';
import { Runs } from './runs/runs.ts';
import { WaitsController } from './runs/waits.controller.ts';
import { Waits } from './runs/waits.ts';
import { skillsOf } from './skills/skill-tools.ts';
import { loadStrategies } from './strategies/loading.ts';
import { Strategies } from './strategies/strategies.ts';
import { ScheduleDriver } from './schedules/schedule-driver.ts';
import { SchedulesController } from './schedules/schedules.controller.ts';
import { Schedules } from './schedules/schedules.ts';
import { ThreadsController } from './threads/threads.controller.ts';
import { Threads } from './threads/threads.ts';

const CONFIG = { tenant: DEFAULT_TENANT, actor: { name: 'belay.yaml', via: 'config' } } as const;

@Module({
  controllers: [
    AgentListController,
    AgentsController,
    DryRunController,
    RunsController,
    ListsController,
    EventsController,
    TrajectoriesController,
    RequestsController,
    RepublishingController,
    WaitsController,
    RunsConsumer,
    ThreadsController,
    ErasuresController,
    ErasuresConsumer,
    SchedulesController,
    McpController,
    FilesController,
    TrialsController,
    PolicyTestsController,
    RunCountsController,
  ],
  providers: [
    Agents,
    Runs,
    Waits,
    { provide: Strategies, inject: [Config], useFactory: loadStrategies },
    RunWatch,
    TextWatch,
    EventFeed,
    RunIndex,
    FailedRuns,
    Resumes,
    Threads,
    RunQuota,
    StartTurns,
    TaskIntake,
    RunTelemetry,
    Erasures,
    RunRemains,
    Retentions,
    Schedules,
    ScheduleDriver,
    AgentsAsTools,
    Trials,
    Families,
    Forks,
    PolicyTests,
    JournalScan,
    Republisher,
  ],
})
export class OrchestratorModule implements OnModuleInit {
  constructor(
    private readonly config: Config,
    private readonly agents: Agents,
  ) {}

  async onModuleInit(): Promise<void> {
    // A faulty skill stops the start, and not a run.
    skillsOf(this.config);
    await this.agents.listTools();
    await this.saveAgentFiles(this.config);
  }

  async saveAgentFiles(config: Config): Promise<void> {
    const files = childrenFirst(readAgentFiles(config));
    const names = files.map(({ definition }) => definition.name);
    for (const { file, definition } of files) {
      await this.agents.save(CONFIG, definition, undefined, names).catch((error: unknown) => {
        throw error instanceof BelayError && error.errors ? refuseFile(file, error.errors) : error;
      });
    }
  }
}
