import { setImmediate as nextTurn } from 'node:timers/promises';
import { CallerOf, requireAgent, requireTools, Tenant } from '@belay/access';
import { disconnectSignal, parsed } from '@belay/http';
import {
  type Caller,
  Claim,
  type ClaimedCall,
  Heartbeat,
  type Leases,
  type Page,
  type ServedTool,
  Settle,
} from '@belay/messages';
import { Body, Controller, Get, HttpCode, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { ToolCalls } from './calls/tool-calls.ts';
import { LongPolls } from './claims/long-polls.ts';
import { Presence } from './claims/presence.ts';

@Controller('v1')
export class WorkersController {
  constructor(
    private readonly calls: ToolCalls,
    private readonly polls: LongPolls,
    private readonly presence: Presence,
  ) {}

  @Get('workers')
  async list(@Tenant() tenant: string): Promise<Page<ServedTool>> {
    return { items: await this.presence.list(tenant), next: null };
  }

  @Post('tool-calls/claim')
  @HttpCode(200)
  async claim(
    @CallerOf() caller: Caller,
    @Body(parsed(Claim)) claim: Claim,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<{ items: ClaimedCall[] }> {
    requireTools(caller, claim.tools);
    for (const agent of claim.agents ?? []) requireAgent(caller, agent);
    const asked = { ...claim, keyAgents: caller.agents };
    const poll = this.polls.claim(caller.tenant, asked, disconnectSignal(reply));
    return { items: await this.presence.during(caller, claim.tools, poll) };
  }

  @Post('tool-calls/heartbeat')
  @HttpCode(200)
  heartbeat(@Tenant() tenant: string, @Body(parsed(Heartbeat)) leases: Heartbeat): Promise<Leases> {
    return this.calls.heartbeat(tenant, leases);
  }

  @Post('tool-calls/settle')
  @HttpCode(200)
  async settle(@Tenant() tenant: string, @Body(parsed(Settle)) results: Settle): Promise<Leases> {
    // The runs wait for these results and nobody for this answer, so their messages leave first.
    return nextTurn(await this.calls.settle(tenant, results));
  }
}
