import { requireAgent } from '@belay/access';
import { type AgentChanges, validationFailed } from '@belay/messages';
import type { Agents, Requester } from '../../agents/agents.ts';
import type { Version } from '../../core/runs/first-events.ts';

/** An agent for one run, checked as a save would check it. With any change it is no saved version. */
export async function changedAgent(
  agents: Agents,
  requester: Requester,
  name: string,
  { agentVersion, definition: given, models, instructions }: AgentChanges,
): Promise<Version> {
  requireAgent(requester, name);
  if (given && given.name !== name)
    throw validationFailed([{ path: 'definition.name', message: `Give "${name}".` }]);
  const base = given
    ? { version: null, definition: given }
    : await agents.get(requester, name, agentVersion);
  if (!given && !models && instructions === undefined) return base;
  const definition = {
    ...base.definition,
    ...(models && { models }),
    ...(instructions !== undefined && { instructions }),
  };
  await agents.requireValid(requester, definition);
  return { version: null, definition };
}
