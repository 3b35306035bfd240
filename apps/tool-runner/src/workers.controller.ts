import { CallerOf, requireTools, Tenant } from '@belay/access';
import { disconnectSignal, parsed } from '@belay/http';
import {
  type Caller,
  Claim,
  type ClaimedCall,
  Heartbeat,
  type Leases,
  Settle,
} from '@belay/messages';
import { Body, Controller, HttpCode, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { ToolCalls } from './calls/tool-calls.ts';
import { LongPolls } from './claims/long-polls.ts';

@Controller('v1/tool-calls')
export class WorkersController {
  constructor(
    private readonly calls: ToolCalls,
    private readonly polls: LongPolls,
  ) {}

  @Post('claim')
  @HttpCode(200)
  async claim(
    @CallerOf() caller: Caller,
    @Body(parsed(Claim)) claim: Claim,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<{ items: ClaimedCall[] }> {
    requireTools(caller, claim.tools);
    return { items: await this.polls.claim(caller.tenant, claim, disconnectSignal(reply)) };
  }

  @Post('heartbeat')
  @HttpCode(200)
  heartbeat(@Tenant() tenant: string, @Body(parsed(Heartbeat)) leases: Heartbeat): Promise<Leases> {
    return this.calls.heartbeat(tenant, leases);
  }

  @Post('settle')
  @HttpCode(200)
  settle(@Tenant() tenant: string, @Body(parsed(Settle)) results: Settle): Promise<Leases> {
    return this.calls.settle(tenant, results);
  }
}
