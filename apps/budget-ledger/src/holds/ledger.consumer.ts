import { Consume, type Incoming, type Refusal } from '@belay/bus';
import type { Bodies } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { BudgetEvents } from '../budgets/budget-events.ts';
import { isErasure, UserErasures } from '../erasures/user-erasures.ts';
import type { Message } from './groups.ts';
import { Ledger } from './ledger.ts';

@Controller()
export class LedgerConsumer {
  constructor(
    private readonly ledger: Ledger,
    private readonly events: BudgetEvents,
    private readonly erasures: UserErasures,
  ) {}

  /** The ledger forgets a passed threshold on seeing its message, so the event is stored first. */
  @Consume('ledger')
  async onMessages(batch: Incoming<Bodies['ledger']>[]): Promise<Refusal[]> {
    await this.events.keep(batch);
    const refusals = await this.ledger.onMessages(
      batch.filter((message): message is Message => !isErasure(message)),
    );
    await this.erasures.onMessages(batch.filter(isErasure));
    return refusals;
  }
}
