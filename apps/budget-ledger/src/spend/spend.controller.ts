import { Tenant } from '@belay/access';
import { asCsvFile, parsed, toCsv, wantsCsv } from '@belay/http';
import { Spend, type SpendPage, SpendQuery } from '@belay/messages';
import { Controller, Get, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { SpendReport } from './spend-report.ts';

@Controller('v1/spend')
export class SpendController {
  constructor(private readonly spend: SpendReport) {}

  @Get()
  async report(
    @Tenant() tenant: string,
    @Query(parsed(SpendQuery)) query: SpendQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SpendPage | string> {
    if (!wantsCsv(reply, query.format)) return this.spend.report(tenant, query);

    const { items } = await this.spend.report(tenant, {
      ...query,
      after: undefined,
      limit: Infinity,
    });
    const columns = Object.keys(Spend.shape).map((key) => ({
      key,
      header: key === 'key' ? query.groupBy : key,
    }));
    asCsvFile(reply, 'spend');
    return toCsv(columns, items);
  }
}
