import { Config } from '@belay/config';
import { Module } from '@nestjs/common';
import { AgentsController } from './agents.controller.ts';
import { Agents } from './agents.ts';
import { DryRunController } from './dry-run.controller.ts';
import { LimitsController } from './limits/limits.controller.ts';
import { loadStrategies } from './strategies/loading.ts';
import { Strategies } from './strategies/strategies.ts';

/** What an agent is: its versions, tools, strategies and checks. */
@Module({
  controllers: [AgentsController, DryRunController, LimitsController],
  providers: [Agents, { provide: Strategies, inject: [Config], useFactory: loadStrategies }],
  exports: [Agents, Strategies],
})
export class AgentsModule {}
