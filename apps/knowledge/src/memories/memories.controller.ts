import { CallerOf, requireAgent, userFor } from '@belay/access';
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

function admitted<Scope extends MemoryScope>(caller: Caller, given: Scope): [Payer, Scope] {
  requireAgent(caller, given.agent);
  const scope = { ...given, user: userFor(caller, given.user) };
  return [payerOf(caller.tenant, labelOfMemories(scope)), scope];
}

@Controller()
export class MemoriesController {
  constructor(private readonly memories: Memories) {}

  @Serves('POST /v1/memories')
  remember(@CallerOf() caller: Caller, @Body() request: MemoryRequest): Promise<Recollection> {
    return this.memories.remember(...admitted(caller, request));
  }

  @Serves('POST /v1/memories/recall')
  recall(
    @CallerOf() caller: Caller,
    @Body() request: RecallRequest & { limit: number },
  ): Promise<Found<Recollection>> {
    return this.memories.recall(...admitted(caller, request));
  }

  @Serves('GET /v1/memories')
  list(@CallerOf() caller: Caller, @Query() query: MemoriesQuery): Promise<Page<Recollection>> {
    return this.memories.list(caller.tenant, admitted(caller, query)[1]);
  }

  @Serves('PUT /v1/memories/:id')
  update(
    @CallerOf() caller: Caller,
    @Param('id', idOf('memory')) id: string,
    @Body() request: MemoryRequest,
  ): Promise<Recollection> {
    const [payer, own] = admitted(caller, request);
    return this.memories.update(payer, id, own);
  }

  @Serves('POST /v1/memories/forget')
  forget(
    @CallerOf() caller: Caller,
    @Body() { id, all, ...scope }: ForgetRequest,
  ): Promise<Removed> {
    return this.memories.forget(caller.tenant, admitted(caller, scope)[1], id);
  }
}
