import { Consume, type Incoming, type Refusal } from '@belay/bus';
import { Durable, serveAndErase } from '@belay/durable';
import type { AuditRecord, Bodies } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { AuditTrail } from './audit-trail.ts';

@Controller()
export class AuditConsumer {
  constructor(
    private readonly durable: Durable,
    private readonly trail: AuditTrail,
  ) {}

  // No run waits for this, and a larger batch needs fewer signatures.
  @Consume('audit', { restMs: 300, most: 1000 })
  onRecords(batch: Incoming<Bodies['audit']>[]): Promise<Refusal[]> {
    return serveAndErase<AuditRecord>(
      this.durable,
      batch,
      (records) => this.trail.collect(records),
      (orders) => this.trail.eraseRuns(orders),
    );
  }
}
