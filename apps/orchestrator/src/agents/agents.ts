import { Config } from '@belay/config';
import { Durable, type Host, JournalStorage } from '@belay/durable';
import { type AgentDefinition, type AgentVersion, BelayError } from '@belay/messages';
import { type SavedAgent, validationFailed } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { checkAgent } from './agent-checks.ts';
import { agentMachine, type AgentSaved, type Versions } from './agent-machine.ts';

export function describeMissing(name: string, version?: number): string {
  const which = version === undefined ? '' : `version ${version} of the `;
  return `There is no ${which}agent "${name}". Save it with PUT /v1/agents/${name}.`;
}

@Injectable()
export class Agents {
  private readonly host: Host<Versions, AgentSaved, AgentSaved>;

  constructor(
    durable: Durable,
    private readonly config: Config,
  ) {
    this.host = durable.host(agentMachine, new JournalStorage(durable.store, agentMachine));
  }

  async save(tenant: string, definition: AgentDefinition): Promise<AgentVersion> {
    const errors = await checkAgent(definition, this.config);
    if (errors.length > 0) throw validationFailed(errors);
    const { name } = definition;
    const { state } = await this.host.submit(
      { tenant, id: name },
      { type: 'agent.saved', definition },
    );
    return { name, version: state?.length ?? 0 };
  }

  /** The latest version, unless one is named. */
  async find(tenant: string, name: string, wanted?: number): Promise<SavedAgent | undefined> {
    const versions = (await this.host.read({ tenant, id: name })) ?? [];
    const version = wanted ?? versions.length;
    const definition = versions[version - 1];
    return definition && { name, version, definition };
  }

  async get(tenant: string, name: string, version?: number): Promise<SavedAgent> {
    const agent = await this.find(tenant, name, version);
    if (!agent) throw new BelayError('not_found', describeMissing(name, version));
    return agent;
  }
}
