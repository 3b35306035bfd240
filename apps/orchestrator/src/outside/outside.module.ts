import { Module } from '@nestjs/common';
import { CoreModule } from '../core/core.module.ts';
import { Entrance } from './entrance.ts';
import { Exchanges } from './exchanges.ts';
import { Cancellations } from './mcp/cancellations.ts';
import { ServerCalls } from './mcp/server-calls.ts';
import { ServersController } from './mcp/servers.controller.ts';
import { AnthropicController } from './models/anthropic.controller.ts';
import { EarlierReplies } from './models/earlier-replies.ts';
import { ModelReplies } from './models/model-replies.ts';
import { ModelTurns } from './models/model-turns.ts';
import { OpenAiController } from './models/openai.controller.ts';

/** Translates the requests of agents that run elsewhere into turns of ordinary runs, and back. */
@Module({
  imports: [CoreModule],
  controllers: [OpenAiController, AnthropicController, ServersController],
  providers: [
    Entrance,
    Exchanges,
    ModelTurns,
    ModelReplies,
    EarlierReplies,
    ServerCalls,
    Cancellations,
  ],
})
export class OutsideModule {}
