import { CallerOf } from '@belay/access';
import { Serves } from '@belay/http';
import type { Caller } from '@belay/messages';
import { Body, Controller, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { visitOf } from '../visit.ts';
import { Cancellations } from './cancellations.ts';
import { serveMcp } from './serve-mcp.ts';
import { ServerCalls } from './server-calls.ts';

@Controller()
export class ServersController {
  constructor(
    private readonly calls: ServerCalls,
    private readonly cancellations: Cancellations,
  ) {}

  @Serves('POST /v1/mcp/:name')
  answer(
    @CallerOf() caller: Caller,
    @Param('name') server: string,
    @Body() body: unknown,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    this.calls.requireReach(caller, server);
    const given = visitOf(caller, reply);
    const cancelled = this.cancellations.hear(caller, body, reply);
    const signal = cancelled ? AbortSignal.any([given.signal, cancelled]) : given.signal;
    const visit = { ...given, name: undefined, signal };
    return serveMcp(reply, body, signal, {
      list: () => this.calls.list(visit, server),
      call: (params, report) => this.calls.call(visit, server, params, report),
    });
  }
}
