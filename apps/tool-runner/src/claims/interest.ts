import { seesAgent } from '@belay/access';
import type { Caller, Claim, ToolJob } from '@belay/messages';

/** What a worker asks for, and the patterns of the agents that its key is held to. */
export type Interest = Pick<Claim, 'tools' | 'agents' | 'draft' | 'schemaDigests'> & {
  keyAgents?: Caller['agents'];
};

/** All that decides which workers may have a call. Calls that agree in it wait in one lane. */
export type Lane = Pick<ToolJob, 'tool' | 'agent' | 'draft' | 'isReserved'> & {
  onlySchema?: string;
};

export function laneOf(
  { tool, agent, draft, isReserved, schemaDigest = '' }: ToolJob,
  declined?: string,
): Lane {
  return { tool, agent, draft, isReserved, onlySchema: declined ? schemaDigest : undefined };
}

export function wants(
  { tools, agents, keyAgents, draft, schemaDigests }: Interest,
  lane: Lane,
): boolean {
  return (
    tools.includes(lane.tool) &&
    (agents?.includes(lane.agent) ?? true) &&
    seesAgent({ agents: keyAgents }, lane.agent) &&
    (draft === lane.draft || (draft === undefined && !lane.isReserved)) &&
    (lane.onlySchema === undefined || lane.onlySchema === schemaDigests?.[lane.tool])
  );
}
