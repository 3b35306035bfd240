import { CallerOf } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import type { Caller, McpAcceptance, McpServer, Page } from '@belay/messages';
import { Body, Controller, Param } from '@nestjs/common';
import { Catalogs } from './catalogs.ts';
import { McpServers } from './mcp-servers.ts';

@Controller()
export class McpController {
  constructor(
    private readonly servers: McpServers,
    private readonly catalogs: Catalogs,
  ) {}

  @Serves('GET /v1/mcp-servers')
  async list(@CallerOf() { tenant, actor }: Caller): Promise<Page<McpServer>> {
    return {
      items: await this.catalogs.list(actor.via === 'operator' ? undefined : tenant),
      next: null,
    };
  }

  @Serves('POST /v1/mcp-servers/:name/accept')
  accept(
    @Param('name', idOf('MCP server')) name: string,
    @Body() acceptance: McpAcceptance,
  ): Promise<McpServer> {
    return this.servers.accept(name, acceptance);
  }
}
