import { Consume, type Incoming, type Refusal } from '@belay/bus';
import type { Bodies } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { Ledger } from './ledger.ts';

@Controller()
export class LedgerConsumer {
  constructor(private readonly ledger: Ledger) {}

  @Consume('ledger')
  onMessages(batch: Incoming<Bodies['ledger']>[]): Promise<Refusal[]> {
    return this.ledger.onMessages(batch);
  }
}
