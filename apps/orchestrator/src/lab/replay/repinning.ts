import {
  type AgentDefinition,
  formatPath,
  isWorkflow,
  type Replay,
  type Variables,
} from '@belay/messages';
import { Redactor } from '@belay/pii';
import type { Strategies } from '../../agents/strategies/strategies.ts';
import { toolsOf } from '../../agents/tools/built-in-tools.ts';
import type { Pinned } from '../../agents/tools/pinned.ts';
import { briefingIn } from '../../agents/tools/skill-tools.ts';
import { withValues } from '../../agents/variables.ts';
import type { RunStarted } from '../../core/machine/events.ts';
import { systemEntry } from '../../core/machine/model/prompts.ts';
import diff from 'microdiff';

/** Pins an agent with no server at hand: children, MCP and HTTP tools and skills are as the recording has them. */
export function repinned(
  { head, definition: recorded }: RunStarted,
  agent: AgentDefinition,
  strategies: Strategies,
): Pinned {
  const redactor = agent.pii && agent.variables && new Redactor(agent.pii, head.salt);
  const filled = withValues(agent, recorded.variables as Variables, (text, key) =>
    redactor ? String(redactor.leaves(text, { key })) : text,
  );
  const tools = toolsOf(agent).flatMap((tool) => {
    const then = recorded.tools.find(({ name, kind }) => name === tool.name && kind === tool.kind);
    if (tool.kind === 'skill' && recorded.skills?.length) return then ? tool : [];
    return tool.kind === 'agent' ? (then ?? tool) : tool;
  });
  const skills = agent.skills?.length ? briefingIn(recorded.instructions) : undefined;
  return strategies.briefed({
    ...filled,
    instructions: [filled.instructions, skills].filter(Boolean).join('\n\n'),
    pii: agent.pii ?? (head.parent?.masks ? recorded.pii : undefined),
    maxTurns: head.maxTurns ?? agent.maxTurns,
    tools: [
      ...tools,
      ...recorded.tools.filter(({ kind }) => (kind === 'mcp' || kind === 'http') && agent[kind]),
    ],
  });
}

function promptOf(agent: Pinned): object {
  const entry = systemEntry(agent);
  const { tools = [], outputSchema } = entry.role === 'system' ? entry : {};
  const { models, mcp, http, skills, maxOutputTokens } = agent;
  const byName = Object.fromEntries(tools.map(({ name, ...tool }) => [name, tool]));
  const prompt = { instructions: entry.text, tools: byName, outputSchema, mcp, http, skills };
  // As stored, so that a key with no value is no change.
  return JSON.parse(JSON.stringify({ ...prompt, models, maxOutputTokens })) as object;
}

export function promptChangesOf(recorded: Pinned, current: Pinned): Replay['promptChanges'] {
  if (isWorkflow(recorded) && isWorkflow(current)) return [];
  return diff(promptOf(recorded), promptOf(current)).map((change) => ({
    path: formatPath(change.path),
    ...('oldValue' in change && { from: change.oldValue as unknown }),
    ...('value' in change && { to: change.value as unknown }),
  }));
}
