import { requireAgent, TenantSettings } from '@belay/access';
import { Config } from '@belay/config';
import { Durable, type Host, JournalStorage } from '@belay/durable';
import { BelayError, validationFailed } from '@belay/messages';
import type { AgentDefinition, AgentVersion, Caller, Rollout, SavedAgent } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { checkAgent, checkModelsAllowed } from './agent-checks.ts';
import { type Agent, type AgentEvent, type AgentInput, agentMachine } from './agent-machine.ts';
import { describeMissing, versionOf } from './agent-machine.ts';

export type Asker = Pick<Caller, 'tenant' | 'actor' | 'agents'>;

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
  private readonly host: Host<Agent, AgentInput, AgentEvent>;

  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
    private readonly settings: TenantSettings,
  ) {
    this.host = durable.host(agentMachine, new JournalStorage(durable.store, agentMachine));
  }

  /** With a `percent` it becomes the candidate, and otherwise the live version. */
  async save(asker: Asker, definition: AgentDefinition, percent?: number): Promise<AgentVersion> {
    const { name } = definition;
    requireAgent(asker, name);
    if (definition.state?.name) requireAgent(asker, definition.state.name);
    // A tenant's list must not keep a process from starting. It holds at each call anyway.
    const unlisted =
      asker.actor.via === 'config'
        ? []
        : checkModelsAllowed(definition, await this.settings.of(asker.tenant));
    const errors = [...(await checkAgent(definition, this.config)), ...unlisted];
    if (errors.length > 0) throw validationFailed(errors);

    const salt = this.durable.clock.token();
    const agent = await this.submit(asker, name, {
      type: 'save',
      definition,
      percent,
      salt,
      by: asker.actor,
    });
    // Another version may have been saved in the same batch.
    const version =
      versionOf(agent, definition, asker.actor) ??
      agent.versions.findLastIndex((one) => one.definition === definition) + 1;
    const live = agent.rollout.version;
    return { name, version, ...(live !== version && { liveVersion: live }) };
  }

  async rollOut(asker: Asker, name: string, rollout: Rollout): Promise<Rollout> {
    return (await this.submit(asker, name, { type: 'roll_out', rollout, by: asker.actor })).rollout;
  }

  async rollBack(asker: Asker, name: string, version?: number): Promise<Rollout> {
    return (await this.submit(asker, name, { type: 'roll_back', version, by: asker.actor }))
      .rollout;
  }

  find(tenant: string, name: string): Promise<Agent | undefined> {
    return this.host.read({ tenant, id: name });
  }

  async read(asker: Asker, name: string): Promise<Agent> {
    requireAgent(asker, name);
    const agent = await this.find(asker.tenant, name);
    if (!agent) throw new BelayError('not_found', describeMissing(name));
    return agent;
  }

  async get(asker: Asker, name: string, version?: number): Promise<SavedAgent> {
    const saved = savedAs(await this.read(asker, name), version);
    if (!saved) throw new BelayError('not_found', describeMissing(name, version));
    return saved;
  }

  private async submit(asker: Asker, name: string, input: AgentInput): Promise<Agent> {
    requireAgent(asker, name);
    return (await this.host.submit({ tenant: asker.tenant, id: name }, input)).state as Agent;
  }
}
