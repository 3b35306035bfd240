import { Requires, Tenant } from '@belay/access';
import { parsed } from '@belay/http';
import { type Page, type Spend, SpendQuery } from '@belay/messages';
import { Controller, Get, Query } from '@nestjs/common';
import { SpendReport } from './spend-report.ts';

@Controller('v1/spend')
@Requires('key')
export class SpendController {
  constructor(private readonly spend: SpendReport) {}

  @Get()
  report(
    @Tenant() tenant: string,
    @Query(parsed(SpendQuery)) query: SpendQuery,
  ): Promise<Page<Spend>> {
    return this.spend.report(tenant, query);
  }
}
