import type { Machine } from '@belay/durable';
import { type AgentDefinition, canonicalJson } from '@belay/messages';

/** Every version of one agent, the first at index 0. */
export type Versions = AgentDefinition[];

export interface AgentSaved {
  type: 'agent.saved';
  definition: AgentDefinition;
}

export const agentMachine: Machine<Versions, AgentSaved, AgentSaved> = {
  name: 'agents',
  format: 1,
  decide: (versions, input) =>
    input.type === 'tick' || canonicalJson(versions?.at(-1)) === canonicalJson(input.definition)
      ? []
      : [input],
  evolve: (versions = [], { definition }) => [...versions, definition],
  owed: () => [],
  dueAt: () => null,
};
