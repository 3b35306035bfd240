import { CallerOf } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import {
  type AgentDefinition,
  type AgentDiff,
  type AgentQuery,
  type AgentVersion,
  type Caller,
  type DiffQuery,
  type ListedAgent,
  type ListedVersion,
  type ListQuery,
  type Page,
  type Rollback,
  type Rollout,
  type SaveAgentQuery,
  type SavedAgent,
  validationFailed,
  type VersionsQuery,
} from '@belay/messages';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { Agents } from './agents.ts';
import { changesBetween, listVersions } from './versions.ts';

const Name = (): ParameterDecorator => Param('name', idOf('agent'));

@Controller()
export class AgentsController {
  constructor(private readonly agents: Agents) {}

  @Serves('GET /v1/agents')
  list(@CallerOf() caller: Caller, @Query() query: ListQuery): Promise<Page<ListedAgent>> {
    return this.agents.list(caller, query);
  }

  @Serves('PUT /v1/agents/:name')
  save(
    @CallerOf() caller: Caller,
    @Param('name') name: string,
    @Body() definition: AgentDefinition,
    @Query() how: SaveAgentQuery,
  ): Promise<AgentVersion> {
    if (definition.name !== name) {
      throw validationFailed([
        { path: 'name', message: `The path says "${name}". Use one name in both.` },
      ]);
    }
    return this.agents.save(caller, definition, how);
  }

  @Serves('GET /v1/agents/:name')
  get(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Query() { version }: AgentQuery,
  ): Promise<SavedAgent> {
    return this.agents.get(caller, name, version);
  }

  @Serves('GET /v1/agents/:name/versions')
  async versions(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Query() query: VersionsQuery,
  ): Promise<Page<ListedVersion>> {
    return listVersions(await this.agents.read(caller, name), query);
  }

  @Serves('GET /v1/agents/:name/diff')
  async diff(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Query() query: DiffQuery,
  ): Promise<AgentDiff> {
    const to = query.to ?? (await this.agents.read(caller, name)).versions.length;
    const from = query.from ?? Math.max(1, to - 1);
    const later = await this.agents.get(caller, name, to);
    const earlier = await this.agents.get(caller, name, from);
    return { from, to, changes: changesBetween(earlier.definition, later.definition) };
  }

  @Serves('GET /v1/agents/:name/rollout')
  async rollout(@CallerOf() caller: Caller, @Name() name: string): Promise<Rollout> {
    return (await this.agents.read(caller, name)).rollout;
  }

  @Serves('PUT /v1/agents/:name/rollout')
  rollOut(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Body() rollout: Rollout,
  ): Promise<Rollout> {
    return this.agents.rollOut(caller, name, rollout);
  }

  @Serves('POST /v1/agents/:name/rollback')
  rollBack(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Body() body?: Rollback,
  ): Promise<Rollout> {
    return this.agents.rollBack(caller, name, body?.version);
  }
}
