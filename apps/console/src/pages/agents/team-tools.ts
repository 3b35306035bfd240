import type { AgentDefinition, SavedAgent, ToolDefinition, WorkflowStep } from '@belay/messages';
import { useQuery } from '@tanstack/react-query';
import { at, send } from '../../api/request.ts';

function agentsIn(steps: WorkflowStep[] = []): string[] {
  return steps.flatMap(({ agent, branch = [], options = {}, parallel = {}, ...step }) => [
    ...(agent ? [agent] : []),
    ...[...branch, ...Object.values(options), step].flatMap((lane) => agentsIn(lane.steps)),
    ...[...Object.values(parallel), step.fallback].flatMap((lane) => agentsIn(lane)),
  ]);
}

async function toolsOfTeam(first: AgentDefinition, signal: AbortSignal): Promise<ToolDefinition[]> {
  const tools = new Map<string, ToolDefinition>();
  const names = new Set([first.name]);
  // A set's loop also reaches the names that are added in it.
  for (const name of names) {
    const { definition } =
      name === first.name
        ? { definition: first }
        : await send<SavedAgent>('GET', at`/v1/agents/${name}`, { signal });
    const { delegates = [], steps, onFailure } = definition;
    for (const tool of definition.tools) if (!tools.has(tool.name)) tools.set(tool.name, tool);
    for (const child of [...delegates, ...agentsIn(steps), ...agentsIn(onFailure)])
      names.add(child);
  }
  return [...tools.values()];
}

/** Its own, and those of every agent below it, since a trial's stubs answer them all. */
export function useTeamTools({ name, version, definition }: SavedAgent): ToolDefinition[] {
  const { data } = useQuery({
    queryKey: ['team tools', name, version],
    queryFn: ({ signal }) => toolsOfTeam(definition, signal),
  });
  return data ?? definition.tools;
}
