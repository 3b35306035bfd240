import { CallerOf, requireAgent } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import {
  ForgetRequest,
  MemoriesQuery,
  MemoryRequest,
  type MemoryScope,
  RecallRequest,
} from '@belay/messages';
import type { Caller, Found, Page, Recollection, Removed } from '@belay/messages';
import { Body, Controller, Get, HttpCode, Param, Post, Put, Query } from '@nestjs/common';
import type { Payer } from '../embedding/embedder.ts';
import { payerOf } from '../corpora/keeper.ts';
import { labelOfMemories } from '../corpora/corpora.ts';
import { Memories } from './memories.ts';

function admitted(caller: Caller, scope: MemoryScope): Payer {
  requireAgent(caller, scope.agent);
  return payerOf(caller.tenant, labelOfMemories(scope));
}

@Controller('v1/memories')
export class MemoriesController {
  constructor(private readonly memories: Memories) {}

  @Post()
  @HttpCode(200)
  remember(
    @CallerOf() caller: Caller,
    @Body(parsed(MemoryRequest)) request: MemoryRequest,
  ): Promise<Recollection> {
    return this.memories.remember(admitted(caller, request), request);
  }

  @Post('recall')
  @HttpCode(200)
  recall(
    @CallerOf() caller: Caller,
    @Body(parsed(RecallRequest)) request: RecallRequest & { limit: number },
  ): Promise<Found<Recollection>> {
    return this.memories.recall(admitted(caller, request), request);
  }

  @Get()
  list(
    @CallerOf() caller: Caller,
    @Query(parsed(MemoriesQuery)) query: MemoriesQuery,
  ): Promise<Page<Recollection>> {
    return this.memories.list(admitted(caller, query).tenant, query);
  }

  @Put(':id')
  update(
    @CallerOf() caller: Caller,
    @Param('id', idOf('memory')) id: string,
    @Body(parsed(MemoryRequest)) request: MemoryRequest,
  ): Promise<Recollection> {
    return this.memories.update(admitted(caller, request), id, request);
  }

  @Post('forget')
  @HttpCode(200)
  forget(
    @CallerOf() caller: Caller,
    @Body(parsed(ForgetRequest)) { id, all, ...scope }: ForgetRequest,
  ): Promise<Removed> {
    return this.memories.forget(admitted(caller, scope).tenant, scope, id);
  }
}
