import { CallerOf, requireAgent } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import type {
  Caller,
  ForgetRequest,
  Found,
  MemoriesQuery,
  MemoryRequest,
  MemoryScope,
  Page,
  RecallRequest,
  Recollection,
  Removed,
} from '@belay/messages';
import { Body, Controller, Param, Query } from '@nestjs/common';
import type { Payer } from '../embedding/embedder.ts';
import { payerOf } from '../corpora/keeper.ts';
import { labelOfMemories } from '../corpora/corpora.ts';
import { Memories } from './memories.ts';

function admitted(caller: Caller, scope: MemoryScope): Payer {
  requireAgent(caller, scope.agent);
  return payerOf(caller.tenant, labelOfMemories(scope));
}

@Controller()
export class MemoriesController {
  constructor(private readonly memories: Memories) {}

  @Serves('POST /v1/memories')
  remember(@CallerOf() caller: Caller, @Body() request: MemoryRequest): Promise<Recollection> {
    return this.memories.remember(admitted(caller, request), request);
  }

  @Serves('POST /v1/memories/recall')
  recall(
    @CallerOf() caller: Caller,
    @Body() request: RecallRequest & { limit: number },
  ): Promise<Found<Recollection>> {
    return this.memories.recall(admitted(caller, request), request);
  }

  @Serves('GET /v1/memories')
  list(@CallerOf() caller: Caller, @Query() query: MemoriesQuery): Promise<Page<Recollection>> {
    return this.memories.list(admitted(caller, query).tenant, query);
  }

  @Serves('PUT /v1/memories/:id')
  update(
    @CallerOf() caller: Caller,
    @Param('id', idOf('memory')) id: string,
    @Body() request: MemoryRequest,
  ): Promise<Recollection> {
    return this.memories.update(admitted(caller, request), id, request);
  }

  @Serves('POST /v1/memories/forget')
  forget(
    @CallerOf() caller: Caller,
    @Body() { id, all, ...scope }: ForgetRequest,
  ): Promise<Removed> {
    return this.memories.forget(admitted(caller, scope).tenant, scope, id);
  }
}
