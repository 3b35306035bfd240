import { Requires, Tenant } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import { type Trace, TraceQuery } from '@belay/messages';
import { Controller, Get, Param, Query } from '@nestjs/common';
import { Traces } from './traces.ts';

@Controller('v1/runs/:id/trace')
@Requires('key')
export class TracesController {
  constructor(private readonly traces: Traces) {}

  @Get()
  get(
    @Tenant() tenant: string,
    @Param('id', idOf('run')) runId: string,
    @Query(parsed(TraceQuery)) _refusesAnyQuery: unknown,
  ): Promise<Trace> {
    return this.traces.traceOf(tenant, runId);
  }
}
