import { Requires, Tenant } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import {
  AgentDefinition,
  AgentQuery,
  type AgentVersion,
  type SavedAgent,
  validationFailed,
} from '@belay/messages';
import { Body, Controller, Get, Param, Put, Query } from '@nestjs/common';
import { Agents } from './agents.ts';

@Controller('v1/agents')
@Requires('key')
export class AgentsController {
  constructor(private readonly agents: Agents) {}

  @Put(':name')
  save(
    @Tenant() tenant: string,
    @Param('name') name: string,
    @Body(parsed(AgentDefinition)) definition: AgentDefinition,
  ): Promise<AgentVersion> {
    if (definition.name !== name) {
      throw validationFailed([
        { path: 'name', message: `The path says "${name}". Use one name in both.` },
      ]);
    }
    return this.agents.save(tenant, definition);
  }

  @Get(':name')
  get(
    @Tenant() tenant: string,
    @Param('name', idOf('agent')) name: string,
    @Query(parsed(AgentQuery)) { version }: AgentQuery,
  ): Promise<SavedAgent> {
    return this.agents.get(tenant, name, version);
  }
}
