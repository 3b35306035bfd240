import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  CallerOf,
  credentialOf,
  readCallToken,
  requireAgent,
  requireTools,
  Tenant,
} from '@belay/access';
import { disconnectSignal, isDirect, Serves } from '@belay/http';
import type {
  BodyRound,
  Caller,
  Claim,
  ClaimedCall,
  Heartbeat,
  LaterResult,
  Leases,
  Page,
  RoundsRequest,
  ServedTool,
  Settle,
} from '@belay/messages';
import { Body, Controller, Param, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { BodyRounds } from './calls/body-rounds.ts';
import { LargeSettles } from './calls/large-settles.ts';
import { LaterResults } from './calls/later-results.ts';
import { ToolCalls } from './calls/tool-calls.ts';
import { LongPolls } from './claims/long-polls.ts';
import { Presence } from './claims/presence.ts';

@Controller()
export class WorkersController {
  constructor(
    private readonly calls: ToolCalls,
    private readonly large: LargeSettles,
    private readonly later: LaterResults,
    private readonly rounds: BodyRounds,
    private readonly polls: LongPolls,
    private readonly presence: Presence,
  ) {}

  @Serves('GET /v1/workers')
  async list(@Tenant() tenant: string): Promise<Page<ServedTool>> {
    return { items: await this.presence.list(tenant), next: null };
  }

  @Serves('POST /v1/tool-calls/claim')
  async claim(
    @CallerOf() caller: Caller,
    @Body() claim: Claim,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<{ items: ClaimedCall[] }> {
    requireTools(caller, claim.tools);
    for (const agent of claim.agents ?? []) requireAgent(caller, agent);
    const asked = { ...claim, keyAgents: caller.agents };
    const poll = this.polls.claim(caller.tenant, asked, disconnectSignal(reply), isDirect(reply));
    return { items: await this.presence.during(caller, claim.tools, poll) };
  }

  @Serves('POST /v1/tool-calls/heartbeat')
  heartbeat(@Tenant() tenant: string, @Body() leases: Heartbeat): Promise<Leases> {
    return this.calls.heartbeat(tenant, leases);
  }

  @Serves('POST /v1/tool-calls/settle')
  async settle(@Tenant() tenant: string, @Body() body: Settle | Buffer): Promise<Leases> {
    const results = Buffer.isBuffer(body) ? await this.large.read(tenant, body) : body;
    // The runs wait for these results and nobody for this answer, so their messages leave first.
    return nextTurn(await this.calls.settle(tenant, results));
  }

  @Serves('POST /v1/tool-calls/:id/rounds')
  async readRounds(
    @Tenant() tenant: string,
    @Param('id') id: string,
    @Body() request: RoundsRequest,
  ): Promise<{ items: BodyRound[] }> {
    return { items: await this.rounds.read({ tenant, id }, request) };
  }

  @Serves('POST /v1/tool-results')
  async finish(
    @Req() { headers }: FastifyRequest,
    @Body() outcome: LaterResult,
  ): Promise<Record<string, never>> {
    await this.later.give(readCallToken(credentialOf(headers)), outcome);
    return {};
  }
}
