import { Requires, Tenant } from '@belay/access';
import { parsed } from '@belay/http';
import { type SpendPage, SpendQuery } from '@belay/messages';
import { Controller, Get, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { toCsv } from './spend-csv.ts';
import { SpendReport } from './spend-report.ts';

@Controller('v1/spend')
@Requires('key')
export class SpendController {
  constructor(private readonly spend: SpendReport) {}

  @Get()
  async report(
    @Tenant() tenant: string,
    @Query(parsed(SpendQuery)) query: SpendQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SpendPage | string> {
    const format =
      query.format ?? (reply.request.headers.accept?.includes('text/csv') ? 'csv' : 'json');
    if (format === 'json') return this.spend.report(tenant, query);

    const { items } = await this.spend.report(tenant, {
      ...query,
      after: undefined,
      limit: Infinity,
    });
    reply
      .type('text/csv; charset=utf-8')
      .header('content-disposition', 'attachment; filename="spend.csv"');
    return toCsv(query.groupBy, items);
  }
}
