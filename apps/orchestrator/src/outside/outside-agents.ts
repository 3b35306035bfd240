import { AgentDefinition, BelayError, type RunRequest } from '@belay/messages';
import type { Key } from '@belay/store';
import type { Agent } from '../agents/agent-machine.ts';
import { savedAs } from '../agents/agents.ts';
import { drawVersion } from '../agents/versions.ts';
import type { RunStarted } from '../core/machine/events.ts';
import type { FirstEvents, Version } from '../core/runs/first-events.ts';
import type { Visit } from './visit.ts';

// What governs an outside agent's run.

/** Its client has no other way to read on, and no other way to shorten its history. */
const AS_THE_CLIENT_HAS_IT = {
  toolResults: { maxCharacters: Number.MAX_SAFE_INTEGER },
  compaction: { mode: 'off' },
  instructions: '',
  strategy: 'react',
} as const;

/** A client's own retries ride out a longer outage. */
const UNSAVED = AgentDefinition.parse({
  name: 'unsaved',
  models: ['none'],
  waitForModelsSeconds: 5,
  maxActiveSeconds: 900,
});

export const unsavedAgent = (name: string, fields: Partial<AgentDefinition>): Version => ({
  version: null,
  definition: { ...UNSAVED, name, ...fields },
});

export const liveVersionOf = (agent: Agent, { user }: Visit, { id }: Key): Version =>
  savedAs(agent, drawVersion(agent.rollout, user ?? id)) as Version;

/** The keys that bound a run. Those that say what it does are its client's. */
function boundsOf(definition: AgentDefinition): AgentDefinition {
  const { name, models, routing, stream, maxOutputTokens, maxTurns, maxActiveSeconds } = definition;
  const { waitForModelsSeconds, tools, policy, limits, pii, output, budget, state } = definition;
  return {
    ...AS_THE_CLIENT_HAS_IT,
    ...{ name, models, routing, stream, maxOutputTokens, maxTurns, maxActiveSeconds },
    ...{ waitForModelsSeconds, tools, policy, limits, pii, output, budget },
    // Agents that share a state share their limits' counts.
    state: state?.name ? { ...state, initial: {} } : undefined,
  };
}

export async function firstEventOf(
  firstEvents: FirstEvents,
  { caller, user, labels, traceparent }: Visit,
  key: Key,
  {
    agent,
    version,
    input,
    mcp,
  }: { agent?: Agent; version: Version; input: RunRequest['input']; mcp?: AgentDefinition['mcp'] },
): Promise<RunStarted> {
  const definition = { ...boundsOf(version.definition), mcp };
  const request = { agent: definition.name, input, user, labels };
  const origin = { traceparent, by: caller.actor };
  const first = await firstEvents.ofOutside(
    key,
    request,
    agent,
    { ...version, definition },
    origin,
  );
  if (first.type === 'run.refused') throw new BelayError('conflict', first.error.message);
  return { ...first, definition: { ...first.definition, outside: {} } };
}
