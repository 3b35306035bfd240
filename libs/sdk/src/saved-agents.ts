import { type AgentVersion, childrenFirst, childrenOf, type SaveAgentQuery } from '@belay/messages';
import type { Agent } from './agent.ts';

export type From = NonNullable<SaveAgentQuery['from']>;

export type Saved = AgentVersion & { from: From };

interface Save {
  agent: Agent;
  from: From;
  done: Promise<Saved>;
}

/** A program may define its agent anew for each request. Saving it each time would undo a rollback or an apply. */
const isSame = (one: Agent, other: Agent): boolean =>
  one === other || JSON.stringify(one.definition) === JSON.stringify(other.definition);

/** Saves each of a program's agents once, and remembers what Belay answered. */
export class SavedAgents {
  private readonly saves = new Map<string, Save>();

  constructor(private readonly saveAgent: (agent: Agent, from: From) => Promise<AgentVersion>) {}

  /** Each after those that it starts. */
  async save(agents: Agent[], from: From): Promise<Saved[]> {
    const all = [...new Set(agents.flatMap((agent) => [...agent.team, agent]))];
    const leads = ({ definition }: Agent): boolean => childrenOf(definition).length > 0;
    const alone = all.filter((agent) => !leads(agent));
    const versions = await Promise.all(alone.map((agent) => this.saveOnce(agent, from)));
    for (const agent of childrenFirst(all.filter(leads)))
      versions.push(await this.saveOnce(agent, from));
    return versions;
  }

  private saveOnce(agent: Agent, from: From): Promise<Saved> {
    const known = this.saves.get(agent.name);
    if (known && (from === 'run' || known.from === from) && isSame(known.agent, agent))
      return known.done;
    const done = this.saveAgent(agent, from).then((version) => ({ ...version, from }));
    this.saves.set(agent.name, { agent, from, done });
    done.catch(() => this.saves.delete(agent.name));
    return done;
  }
}
