import { Consume, type Incoming, type Refusal } from '@belay/bus';
import { Durable, serveAndErase } from '@belay/durable';
import type { Bodies, SpanReport } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { AuditTrail } from '../audit/audit-trail.ts';
import { Traces } from './traces.ts';

@Controller()
export class TracesConsumer {
  constructor(
    private readonly durable: Durable,
    private readonly traces: Traces,
    private readonly trail: AuditTrail,
  ) {}

  // No run waits for this, and a larger batch needs fewer signatures.
  @Consume('traces', { restMs: 300, most: 1000 })
  onSpans(batch: Incoming<Bodies['traces']>[]): Promise<Refusal[]> {
    return serveAndErase<SpanReport>(
      this.durable,
      batch,
      (reports) => this.collect(reports),
      (orders) => this.traces.erase(orders),
    );
  }

  private async collect(reports: Incoming<SpanReport>[]): Promise<void> {
    const records = reports.flatMap(({ tenant, body: { records = [] } }) =>
      records.map((body) => ({ tenant, body })),
    );
    // The trail first, so that a batch that comes again has exported nothing yet.
    await this.trail.collect(records);
    await this.traces.collect(reports);
  }
}
