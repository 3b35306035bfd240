import { CallerOf } from '@belay/access';
import { disconnectSignal, Serves } from '@belay/http';
import type { Caller, McpQuery } from '@belay/messages';
import { Body, Controller, Headers, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { serveMcp } from '../../outside/mcp/serve-mcp.ts';
import { AgentsAsTools } from './agents-as-tools.ts';

@Controller()
export class McpController {
  constructor(private readonly tools: AgentsAsTools) {}

  @Serves('POST /v1/mcp')
  async answer(
    @CallerOf() requester: Caller,
    @Body() parsedBody: unknown,
    @Query() { wait: waitSeconds }: McpQuery,
    @Headers('traceparent') traceparent: string | undefined,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const signal = disconnectSignal(reply);
    const visit = { requester, waitSeconds, signal, traceparent };
    await serveMcp(reply, parsedBody, signal, {
      list: (cursor) => this.tools.list(visit, cursor),
      call: (params) => this.tools.call(visit, params),
    });
  }
}
