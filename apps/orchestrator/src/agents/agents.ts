import { AgentNames, requireAgent, seesAgent, TenantSettings } from '@belay/access';
import { Config } from '@belay/config';
import { Durable, type Host, JournalStorage } from '@belay/durable';
import {
  type AgentDefinition,
  type AgentVersion,
  BelayError,
  type Caller,
  childrenOf,
  type FieldError,
  type ListedAgent,
  type ListQuery,
  nearestTo,
  type Page,
  type Rollout,
  type SaveAgentQuery,
  type SavedAgent,
  suggest,
  toPage,
  validationFailed,
} from '@belay/messages';
import { type Allowance, errorsAt } from '@belay/rules';
import { Injectable } from '@nestjs/common';
import { checkAgent, checkModelsAllowed } from './agent-checks.ts';
import { type Agent, anyVersionOf, describeMissing } from './agent-machine.ts';
import { allowanceOf } from './allowances.ts';
import { holdOn } from './held-versions.ts';
import { ownerOf } from './limits/counts.ts';
import {
  countedIn,
  type CountingEvent,
  type CountingInput,
  countingMachine,
} from './limits/kept-counts.ts';
import type { Counted } from './limits/limit-edits.ts';
import { McpTools } from './tools/mcp-tools.ts';
import { toolNamesOf } from './tools/tool-names.ts';
import { lackOfVariables } from './variables.ts';
import { listAgent } from './versions.ts';

const MAX_MISSING = 5;

/** Without `roles`, Belay itself asks, as for a developer's schedule. */
export type Requester = Pick<Caller, 'tenant' | 'actor' | 'agents'> &
  Partial<Pick<Caller, 'roles'>>;

/** Whether it may save agents, and so gains nothing by getting round one's settings. */
export const isAuthor = ({ roles }: Requester): boolean =>
  roles?.some((role) => role === 'developer' || role === 'admin') ?? true;

/** The live version, unless one is named. */
export function savedAs(
  { versions, rollout }: Agent,
  version = rollout.version,
): SavedAgent | undefined {
  const { definition } = versions[version - 1] ?? {};
  return definition && { name: definition.name, version, definition };
}

@Injectable()
export class Agents {
  readonly mcpTools: McpTools;
  private readonly host: Host<Agent, CountingInput, CountingEvent>;
  private readonly names: AgentNames;

  constructor(
    private readonly durable: Durable,
    readonly config: Config,
    private readonly settings: TenantSettings,
  ) {
    this.host = durable.host(countingMachine, new JournalStorage(durable.store, countingMachine));
    this.mcpTools = new McpTools(durable, config);
    this.names = new AgentNames(durable.store);
  }

  /** It becomes the live version, unless `how` says otherwise. It may start those `alongside` it. */
  async save(
    requester: Requester,
    definition: AgentDefinition,
    how: SaveAgentQuery = {},
    alongside: string[] = [],
  ): Promise<AgentVersion> {
    const { name } = definition;
    await this.requireValid(requester, definition, alongside);

    // The name goes first, so that a crash leaves no agent unlisted.
    await this.names.add(requester.tenant, name, toolNamesOf(definition));
    const salt = this.durable.clock.token();
    const agent = await this.submit(requester, name, {
      type: 'save',
      definition,
      ...how,
      salt,
      by: requester.actor,
      kin: await this.kinOf(requester.tenant, definition),
    });
    // Another version may have been saved in the same batch.
    const version = anyVersionOf(agent, definition, requester.actor) as number;
    const live = agent.rollout.version;
    const held = how.from && holdOn(agent, version, requester.actor);
    return { name, version, ...(live !== version && { liveVersion: live }), ...(held && { held }) };
  }

  async requireValid(
    requester: Requester,
    definition: AgentDefinition,
    alongside: string[] = [],
  ): Promise<void> {
    const { name } = definition;
    requireAgent(requester, name);
    if (definition.state?.name) requireAgent(requester, definition.state.name);
    // A tenant's list must not keep a process from starting. It holds at each call anyway.
    const unlisted =
      requester.actor.via === 'config'
        ? []
        : checkModelsAllowed(definition, await this.settings.of(requester.tenant));
    const missing = await this.checkChildren(requester, definition, [name, ...alongside]);
    const errors = [...(await this.check(requester, definition)), ...unlisted, ...missing];
    if (errors.length > 0) throw validationFailed(errors);
  }

  async rollOut(requester: Requester, name: string, rollout: Rollout): Promise<Rollout> {
    return (await this.submit(requester, name, { type: 'roll_out', rollout, by: requester.actor }))
      .rollout;
  }

  async rollBack(requester: Requester, name: string, version?: number): Promise<Rollout> {
    return (await this.submit(requester, name, { type: 'roll_back', version, by: requester.actor }))
      .rollout;
  }

  async list(requester: Requester, { after, limit }: ListQuery): Promise<Page<ListedAgent>> {
    const found: ListedAgent[] = [];
    for await (const { name } of this.names.after(requester.tenant, after)) {
      const agent = seesAgent(requester, name) && (await this.find(requester.tenant, name));
      if (agent && found.push(listAgent(name, agent)) > limit) break;
    }
    return toPage(found, limit, ({ name }) => name);
  }

  /** For agents that were saved before their tools were listed with their names. */
  listTools(): Promise<void> {
    return this.names.fillTools(async (tenant, name) => {
      const { versions = [] } = (await this.find(tenant, name)) ?? {};
      return versions.flatMap(({ definition }) => toolNamesOf(definition));
    });
  }

  find(tenant: string, name: string): Promise<Agent | undefined> {
    return this.host.read({ tenant, id: name });
  }

  async read(requester: Requester, name: string): Promise<Agent> {
    requireAgent(requester, name);
    const agent = await this.find(requester.tenant, name);
    if (!agent) throw new BelayError('not_found', describeMissing(name));
    return agent;
  }

  async get(requester: Requester, name: string, version?: number): Promise<SavedAgent> {
    const saved = savedAs(await this.read(requester, name), version);
    if (!saved) throw new BelayError('not_found', describeMissing(name, version));
    return saved;
  }

  /** So that a new method of a class goes on with the counts that the others have kept. */
  private async kinOf(tenant: string, definition: AgentDefinition): Promise<Counted[]> {
    const { state, limits, tools } = definition;
    if (!state?.name || (limits.length === 0 && !tools.some(({ oncePer }) => oncePer))) return [];
    const own = new Set(toolNamesOf(definition));
    const kin: Counted[] = [];
    for await (const { name, tools: theirs = [] } of this.names.after(tenant)) {
      const isLikely = name !== definition.name && theirs.some((tool) => own.has(tool));
      const agent = isLikely && (await this.find(tenant, name));
      if (agent) kin.push(...countedIn(agent, [agent.rollout.version]));
    }
    return kin.filter((one) => ownerOf(one.definition) === state.name);
  }

  allowanceOf(tenant: string): Allowance | undefined {
    return allowanceOf(this.durable, tenant);
  }

  /** What an MCP server offers must not keep a process from starting. Each run checks it anyway. */
  private async check({ tenant, actor }: Requester, agent: AgentDefinition): Promise<FieldError[]> {
    const mcp = actor.via === 'config' ? undefined : await this.mcpTools.of(tenant, agent);
    if (mcp?.errors.length) return mcp.errors;
    return checkAgent(
      agent,
      this.config,
      mcp?.unlisted.length === 0 ? mcp.known : undefined,
      this.allowanceOf(tenant),
    );
  }

  /** A key must not reach, through a child, an agent that it could not start itself. */
  private async checkChildren(
    requester: Requester,
    parent: AgentDefinition,
    known: string[],
  ): Promise<FieldError[]> {
    const errors: FieldError[] = [];
    for (const [path, name] of childrenOf(parent)) {
      if (known.includes(name)) continue;
      const child = seesAgent(requester, name) && (await this.find(requester.tenant, name));
      if (child) {
        errors.push(...errorsAt(path, lackOfVariables(parent, savedAs(child)?.definition)));
        continue;
      }
      const { items } = await this.list(requester, { limit: 200 });
      const meant = nearestTo(
        name,
        items.map((agent) => agent.name),
      );
      errors.push({
        path,
        message: `There is no agent "${name}". ${meant ? suggest(name, [meant]) : 'Save it first.'}`,
      });
      if (errors.length >= MAX_MISSING) break;
    }
    return errors;
  }

  private async submit(requester: Requester, name: string, input: CountingInput): Promise<Agent> {
    requireAgent(requester, name);
    return (await this.host.submit({ tenant: requester.tenant, id: name }, input)).state as Agent;
  }
}
