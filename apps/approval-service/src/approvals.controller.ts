import { Requires, Tenant } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import { type Approval, ApprovalsQuery, Decision, type Page } from '@belay/messages';
import { Body, Controller, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { Approvals } from './approvals.ts';

@Controller('v1/approvals')
@Requires('key')
export class ApprovalsController {
  constructor(private readonly approvals: Approvals) {}

  @Get()
  list(
    @Tenant() tenant: string,
    @Query(parsed(ApprovalsQuery)) query: ApprovalsQuery,
  ): Promise<Page<Approval>> {
    return this.approvals.list(tenant, query);
  }

  @Get(':id')
  get(@Tenant() tenant: string, @Param('id', idOf('approval')) id: string): Promise<Approval> {
    return this.approvals.get({ tenant, id });
  }

  @Post(':id/decision')
  @HttpCode(200)
  decide(
    @Tenant() tenant: string,
    @Param('id', idOf('approval')) id: string,
    @Body(parsed(Decision)) decision: Decision,
  ): Promise<Approval> {
    return this.approvals.decide({ tenant, id }, decision);
  }
}
