import { Consume, type Incoming, type Refusal } from '@belay/bus';
import type { SpanReport } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { Traces } from './traces.ts';

@Controller()
export class TracesConsumer {
  constructor(private readonly traces: Traces) {}

  // No run waits for this, and a larger batch puts more of a run's spans into one row.
  @Consume('traces', { restMs: 300 })
  async onSpans(batch: Incoming<SpanReport>[]): Promise<Refusal[]> {
    await this.traces.collect(batch);
    return [];
  }
}
