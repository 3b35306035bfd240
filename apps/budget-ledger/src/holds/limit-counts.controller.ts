import { Tenant } from '@belay/access';
import { Durable } from '@belay/durable';
import { Serves } from '@belay/http';
import { type LimitCount, type LimitCountQuery, toDecimal } from '@belay/messages';
import { periodOf } from '@belay/rules';
import { Controller, Query } from '@nestjs/common';
import { counterIn, rolledTo } from './counters.ts';
import { IdleCounters } from './idle-counters.ts';
import { keyedCounter } from './keyed-hashes.ts';
import { Ledger } from './ledger.ts';

@Controller()
export class LimitCountsController {
  constructor(
    private readonly durable: Durable,
    private readonly ledger: Ledger,
    private readonly idleCounters: IdleCounters,
  ) {}

  @Serves('GET /v1/limit-counts')
  async get(
    @Tenant() tenant: string,
    @Query() { counter, ...period }: LimitCountQuery,
  ): Promise<LimitCount> {
    const books = await this.ledger.booksOf(tenant);
    const idleRead = await this.idleCounters.read(tenant, books, [counter]);
    const stored = counterIn(books, idleRead, keyedCounter(books.secret, counter));
    const { spent, held, usedAt } = rolledTo(this.durable.clock.now(), period, stored);
    return {
      currentPeriod: periodOf(usedAt, period),
      used: toDecimal(spent),
      held: toDecimal(held),
    };
  }
}
