import { Consume, type Incoming, type Refusal } from '@belay/bus';
import type { AuditRecord } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { AuditTrail } from './audit-trail.ts';

@Controller()
export class AuditConsumer {
  constructor(private readonly trail: AuditTrail) {}

  // No run waits for this, and a larger batch needs fewer signatures.
  @Consume('audit', { restMs: 300 })
  async onRecords(batch: Incoming<AuditRecord>[]): Promise<Refusal[]> {
    await this.trail.collect(batch);
    return [];
  }
}
