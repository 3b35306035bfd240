import { CallerOf } from '@belay/access';
import { disconnectSignal, Serves } from '@belay/http';
import type { Caller, McpQuery } from '@belay/messages';
import { Body, Controller, Headers, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { AgentsAsTools } from './agents-as-tools.ts';

let library: Promise<typeof import('@modelcontextprotocol/server')> | undefined;

/** Streamable HTTP with no sessions, so any replica answers any request. */
@Controller()
export class McpController {
  constructor(private readonly tools: AgentsAsTools) {}

  @Serves('POST /v1/mcp')
  async answer(
    @CallerOf() requester: Caller,
    @Body() parsedBody: unknown,
    @Query() { wait: waitSeconds }: McpQuery,
    @Headers() headers: Record<string, string>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { createMcpHandler, Server } = await (library ??= import('@modelcontextprotocol/server'));
    const signal = disconnectSignal(reply);
    const visit = { requester, waitSeconds, signal, traceparent: headers.traceparent };
    const handler = createMcpHandler(() => {
      const server = new Server({ name: 'belay', version: '1' }, { capabilities: { tools: {} } });
      server.setRequestHandler('tools/list', ({ params }) =>
        this.tools.list(visit, params?.cursor),
      );
      server.setRequestHandler('tools/call', ({ params }) => this.tools.call(visit, params));
      return server;
    });
    const request = new Request('http://belay/v1/mcp', {
      method: 'POST',
      signal,
      headers: {
        ...Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith('mcp-'))),
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
      },
    });
    await reply.send(await handler.fetch(request, { parsedBody }));
  }
}
