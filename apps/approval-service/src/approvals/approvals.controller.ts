import { CallerOf } from '@belay/access';
import { disconnectSignal, idOf, Serves } from '@belay/http';
import type {
  Approval,
  ApprovalCounts,
  ApprovalsQuery,
  Caller,
  Decision,
  Page,
  WaitQuery,
} from '@belay/messages';
import { Body, Controller, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Approvals } from './approvals.ts';

@Controller()
export class ApprovalsController {
  constructor(private readonly approvals: Approvals) {}

  @Serves('GET /v1/approvals')
  list(@CallerOf() caller: Caller, @Query() query: ApprovalsQuery): Promise<Page<Approval>> {
    return this.approvals.list(caller, query);
  }

  @Serves('GET /v1/approval-counts')
  async count(@CallerOf() caller: Caller): Promise<ApprovalCounts> {
    return { pending: await this.approvals.countPending(caller) };
  }

  @Serves('GET /v1/approvals/:id')
  get(
    @CallerOf() caller: Caller,
    @Param('id', idOf('approval')) id: string,
    @Query() { wait }: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Approval> {
    return this.approvals.get(caller, id, wait, disconnectSignal(reply));
  }

  @Serves('POST /v1/approvals/:id/decision')
  decide(
    @CallerOf() caller: Caller,
    @Param('id', idOf('approval')) id: string,
    @Body() decision: Decision,
  ): Promise<Approval> {
    return this.approvals.decide(caller, id, decision);
  }
}
