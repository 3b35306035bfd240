import { CallerOf } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import { type Caller, type Trace, TraceQuery } from '@belay/messages';
import { Controller, Get, Param, Query } from '@nestjs/common';
import { Traces } from './traces.ts';

@Controller('v1/runs/:id/trace')
export class TracesController {
  constructor(private readonly traces: Traces) {}

  @Get()
  get(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) runId: string,
    @Query(parsed(TraceQuery)) _refusesAnyQuery: unknown,
  ): Promise<Trace> {
    return this.traces.traceOf(caller, runId);
  }
}
