import { Consume, type Incoming, type Refusal } from '@belay/bus';
import { Durable, serveAndErase } from '@belay/durable';
import type { Bodies, SpanReport } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { Traces } from './traces.ts';

@Controller()
export class TracesConsumer {
  constructor(
    private readonly durable: Durable,
    private readonly traces: Traces,
  ) {}

  // No run waits for this, and a larger batch puts more of a run's spans into one row.
  @Consume('traces', { restMs: 300, busyRestMs: 2000, most: 10_000 })
  onSpans(batch: Incoming<Bodies['traces']>[]): Promise<Refusal[]> {
    return serveAndErase<SpanReport>(
      this.durable,
      batch,
      (reports) => this.traces.collect(reports),
      (orders) => this.traces.erase(orders),
    );
  }
}
