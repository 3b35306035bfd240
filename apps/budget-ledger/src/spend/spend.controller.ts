import { Tenant } from '@belay/access';
import { asCsvFile, toCsv, wantsCsv, Serves } from '@belay/http';
import { Spend, type SpendPage, type SpendQuery } from '@belay/messages';
import { Controller, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { SpendReport } from './spend-report.ts';

@Controller()
export class SpendController {
  constructor(private readonly spend: SpendReport) {}

  @Serves('GET /v1/spend')
  async report(
    @Tenant() tenant: string,
    @Query() query: SpendQuery,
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
