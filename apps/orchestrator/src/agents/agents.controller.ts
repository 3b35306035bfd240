import { CallerOf } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import {
  AgentDefinition,
  AgentQuery,
  DiffQuery,
  ListQuery,
  Rollback,
  Rollout,
  SaveAgentQuery,
  validationFailed,
  VersionsQuery,
} from '@belay/messages';
import type {
  AgentDiff,
  AgentVersion,
  Caller,
  ListedAgent,
  ListedVersion,
  Page,
  SavedAgent,
} from '@belay/messages';
import { Body, Controller, Get, HttpCode, Param, Post, Put, Query } from '@nestjs/common';
import { Agents } from './agents.ts';
import { changesBetween, listVersions } from './versions.ts';

const Name = (): ParameterDecorator => Param('name', idOf('agent'));

@Controller('v1/agents')
export class AgentListController {
  constructor(private readonly agents: Agents) {}

  @Get()
  list(
    @CallerOf() caller: Caller,
    @Query(parsed(ListQuery)) query: ListQuery,
  ): Promise<Page<ListedAgent>> {
    return this.agents.list(caller, query);
  }
}

@Controller('v1/agents/:name')
export class AgentsController {
  constructor(private readonly agents: Agents) {}

  @Put()
  save(
    @CallerOf() caller: Caller,
    @Param('name') name: string,
    @Body(parsed(AgentDefinition)) definition: AgentDefinition,
    @Query(parsed(SaveAgentQuery)) how: SaveAgentQuery,
  ): Promise<AgentVersion> {
    if (definition.name !== name) {
      throw validationFailed([
        { path: 'name', message: `The path says "${name}". Use one name in both.` },
      ]);
    }
    return this.agents.save(caller, definition, how);
  }

  @Get()
  get(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Query(parsed(AgentQuery)) { version }: AgentQuery,
  ): Promise<SavedAgent> {
    return this.agents.get(caller, name, version);
  }

  @Get('versions')
  async versions(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Query(parsed(VersionsQuery)) query: VersionsQuery,
  ): Promise<Page<ListedVersion>> {
    return listVersions(await this.agents.read(caller, name), query);
  }

  @Get('diff')
  async diff(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Query(parsed(DiffQuery)) query: DiffQuery,
  ): Promise<AgentDiff> {
    const to = query.to ?? (await this.agents.read(caller, name)).versions.length;
    const from = query.from ?? Math.max(1, to - 1);
    const later = await this.agents.get(caller, name, to);
    const earlier = await this.agents.get(caller, name, from);
    return { from, to, changes: changesBetween(earlier.definition, later.definition) };
  }

  @Get('rollout')
  async rollout(@CallerOf() caller: Caller, @Name() name: string): Promise<Rollout> {
    return (await this.agents.read(caller, name)).rollout;
  }

  @Put('rollout')
  rollOut(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Body(parsed(Rollout)) rollout: Rollout,
  ): Promise<Rollout> {
    return this.agents.rollOut(caller, name, rollout);
  }

  @Post('rollback')
  @HttpCode(200)
  rollBack(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Body(parsed(Rollback.optional())) body?: Rollback,
  ): Promise<Rollout> {
    return this.agents.rollBack(caller, name, body?.version);
  }
}
