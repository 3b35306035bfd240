import { CallerOf, seesAgent } from '@belay/access';
import { Durable } from '@belay/durable';
import { idOf, Serves } from '@belay/http';
import { BelayError, type Caller, type TraceQuery } from '@belay/messages';
import { ATTRIBUTE } from '@belay/telemetry';
import { Controller, Param, Query } from '@nestjs/common';
import { toJson } from '../formats/json.ts';
import { toOtlp } from '../formats/otlp.ts';
import { Traces } from './traces.ts';

@Controller()
export class TracesController {
  constructor(
    private readonly durable: Durable,
    private readonly traces: Traces,
  ) {}

  @Serves('GET /v1/runs/:id/trace')
  async get(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) runId: string,
    @Query() { format }: TraceQuery,
  ): Promise<object> {
    const spans = await this.traces.spansOf(caller.tenant, runId);
    const agent = spans.find(
      ({ attributes }) => attributes[ATTRIBUTE.run] === runId && attributes[ATTRIBUTE.agent],
    )?.attributes[ATTRIBUTE.agent];
    // `atif` never comes here, since the HTTP adapter reroutes it to the run's trajectory.
    if (agent && seesAgent(caller, String(agent)))
      return format === 'otlp' ? toOtlp(spans, this.durable.clock.now()) : toJson(spans);
    throw new BelayError(
      'not_found',
      `There is no trace of a run "${runId}". Give its whole id. If it is new, wait a few seconds.`,
    );
  }
}
