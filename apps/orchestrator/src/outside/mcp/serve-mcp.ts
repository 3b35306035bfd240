import type {
  CallToolRequest,
  CallToolResult,
  ListToolsResult,
} from '@modelcontextprotocol/server';
import type { FastifyReply } from 'fastify';

let library: Promise<typeof import('@modelcontextprotocol/server')> | undefined;

export interface McpTools {
  list(cursor: string | undefined): Promise<ListToolsResult>;
  /** `report` tells a client that has asked for progress that the call goes on. */
  call(
    params: CallToolRequest['params'],
    report: (message: string) => void,
  ): Promise<CallToolResult>;
}

/** Streamable HTTP that keeps no state, so any replica answers any request. */
export async function serveMcp(
  reply: FastifyReply,
  parsedBody: unknown,
  signal: AbortSignal,
  tools: McpTools,
): Promise<void> {
  const { createMcpHandler, Server } = await (library ??= import('@modelcontextprotocol/server'));
  const handler = createMcpHandler(() => {
    const server = new Server({ name: 'belay', version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler('tools/list', ({ params }) => tools.list(params?.cursor));
    server.setRequestHandler('tools/call', ({ params }, { mcpReq }) => {
      const progressToken = params._meta?.progressToken;
      let progress = 0;
      return tools.call(params, (message) => {
        if (progressToken === undefined) return;
        const news = { progressToken, progress: ++progress, message };
        mcpReq.notify({ method: 'notifications/progress', params: news }).catch(() => undefined);
      });
    });
    return server;
  });
  const own = Object.entries(reply.request.headers).filter(([name]) => name.startsWith('mcp-'));
  const request = new Request('http://belay/v1/mcp', {
    method: 'POST',
    signal,
    headers: {
      ...(Object.fromEntries(own) as Record<string, string>),
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    },
  });
  await reply.send(await handler.fetch(request, { parsedBody }));
}
