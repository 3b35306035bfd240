import { seesAgent } from '@belay/access';
import type { Caller, Claim, ToolJob } from '@belay/messages';

/** What a worker asks for, and the patterns of the agents that its key is held to. */
export type Interest = Pick<
  Claim,
  'tools' | 'agents' | 'draft' | 'othersAfterSeconds' | 'schemaDigests'
> & {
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

/** How long a call is kept for the program that started its run. */
const RESERVED_MS = 2000;

/** How long a call of this lane must have waited before this worker may have it. Infinity for never. */
export function patienceFor(
  { tools, agents, keyAgents, draft, othersAfterSeconds = Infinity, schemaDigests }: Interest,
  lane: Lane,
): number {
  const isServed =
    tools.includes(lane.tool) &&
    (agents?.includes(lane.agent) ?? true) &&
    seesAgent({ agents: keyAgents }, lane.agent) &&
    (lane.onlySchema === undefined || lane.onlySchema === schemaDigests?.[lane.tool]);
  if (!isServed) return Infinity;
  if (draft === lane.draft) return 0;
  return Math.max(
    lane.isReserved ? RESERVED_MS : 0,
    draft === undefined ? 0 : othersAfterSeconds * 1000,
  );
}
