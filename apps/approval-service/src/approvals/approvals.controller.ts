import { CallerOf } from '@belay/access';
import { disconnectSignal, idOf, parsed } from '@belay/http';
import {
  type Approval,
  ApprovalsQuery,
  type Caller,
  Decision,
  type Page,
  WaitQuery,
} from '@belay/messages';
import { Body, Controller, Get, HttpCode, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Approvals } from './approvals.ts';

@Controller('v1/approvals')
export class ApprovalsController {
  constructor(private readonly approvals: Approvals) {}

  @Get()
  list(
    @CallerOf() caller: Caller,
    @Query(parsed(ApprovalsQuery)) query: ApprovalsQuery,
  ): Promise<Page<Approval>> {
    return this.approvals.list(caller, query);
  }

  @Get(':id')
  get(
    @CallerOf() caller: Caller,
    @Param('id', idOf('approval')) id: string,
    @Query(parsed(WaitQuery)) { wait }: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Approval> {
    return this.approvals.get(caller, id, wait, disconnectSignal(reply));
  }

  @Post(':id/decision')
  @HttpCode(200)
  decide(
    @CallerOf() caller: Caller,
    @Param('id', idOf('approval')) id: string,
    @Body(parsed(Decision)) decision: Decision,
  ): Promise<Approval> {
    return this.approvals.decide(caller, id, decision);
  }
}
