import { Module } from '@nestjs/common';
import { ToolCalls } from './calls/tool-calls.ts';
import { ToolsConsumer } from './calls/tools.consumer.ts';
import { Claims } from './claims/claims.ts';
import { LongPolls } from './claims/long-polls.ts';
import { WorkersController } from './workers.controller.ts';

@Module({
  controllers: [WorkersController, ToolsConsumer],
  providers: [ToolCalls, Claims, LongPolls],
})
export class ToolRunnerModule {}
