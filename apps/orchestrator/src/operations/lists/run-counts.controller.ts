import { CallerOf } from '@belay/access';
import { Serves } from '@belay/http';
import type { Caller, RunCounts, RunCountsQuery } from '@belay/messages';
import { Controller, Query } from '@nestjs/common';
import { RunIndex } from '../../core/lists/run-index.ts';

@Controller()
export class RunCountsController {
  constructor(private readonly index: RunIndex) {}

  @Serves('GET /v1/run-counts')
  count(@CallerOf() caller: Caller, @Query() query: RunCountsQuery): Promise<RunCounts> {
    return this.index.counts(caller.tenant, query);
  }
}
