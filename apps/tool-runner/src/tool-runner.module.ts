import { Config, fetchOutside } from '@belay/config';
import { Durable } from '@belay/durable';
import { type BeforeApplicationShutdown, Inject, Module } from '@nestjs/common';
import { BodyRounds } from './calls/body-rounds.ts';
import { LargeSettles } from './calls/large-settles.ts';
import { LaterResults } from './calls/later-results.ts';
import { ToolCalls } from './calls/tool-calls.ts';
import { ToolsConsumer } from './calls/tools.consumer.ts';
import { Claims } from './claims/claims.ts';
import { LongPolls } from './claims/long-polls.ts';
import { Presence } from './claims/presence.ts';
import { CodeRuns } from './code/code-runs.ts';
import { CodeConsumer } from './code/code.consumer.ts';
import { ProcessSandbox } from './code/process-sandbox.ts';
import { Sandbox } from './code/sandbox.ts';
import { HttpTools } from './http/http-tools.ts';
import { Catalogs } from './mcp/catalogs.ts';
import { McpServers } from './mcp/mcp-servers.ts';
import { McpController } from './mcp/mcp.controller.ts';
import { ResidentWorker } from './residents/resident-worker.ts';
import { Skills } from './skills/skills.ts';
import { WorkersController } from './workers.controller.ts';

@Module({
  controllers: [WorkersController, McpController, ToolsConsumer, CodeConsumer],
  providers: [
    ToolCalls,
    LargeSettles,
    LaterResults,
    BodyRounds,
    Claims,
    LongPolls,
    Presence,
    CodeRuns,
    Catalogs,
    McpServers,
    {
      provide: HttpTools,
      inject: [Durable, Config, Catalogs],
      useFactory: (durable: Durable, config: Config, catalogs: Catalogs) =>
        new HttpTools(durable, config, catalogs, fetchOutside),
    },
    Skills,
    ResidentWorker,
    { provide: Sandbox, useFactory: () => new ProcessSandbox() },
  ],
})
export class ToolRunnerModule implements BeforeApplicationShutdown {
  constructor(
    private readonly code: CodeRuns,
    private readonly residents: ResidentWorker,
    private readonly mcp: McpServers,
    @Inject('drainMs') private readonly drainMs: number,
  ) {}

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all([this.code.drain(this.drainMs), this.residents.drain(this.drainMs)]);
    await this.mcp.close();
  }
}
