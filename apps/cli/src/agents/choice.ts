import { type AgentDefinition, suggest } from '@belay/messages';
import { Failure } from '../exit.ts';
import { isAgentFile, readAgentFile, requireValid } from './files.ts';
import type { Exported } from './modules.ts';

/** The one that holds `name`, or else the file's only or default one. */
export async function agentIn(file: string, name: string | undefined): Promise<Exported> {
  const { exported, errors } = await readAgentFile(file);
  requireValid([{ file, errors }]);
  const names = exported.map(({ agents }) => agents[0].name);
  const chosen = exported.find(({ agents, isDefault }) =>
    name ? agents.some((agent) => agent.name === name) : isDefault || exported.length === 1,
  );
  if (chosen) return chosen;
  throw new Failure(
    'usage',
    name
      ? `${file} has no agent "${name}". ${suggest(name, names)}`
      : `${file} exports ${names.join(', ')}. Choose one with --agent.`,
  );
}

/** That agent alone, without its team. */
export async function definitionIn(
  file: string,
  name: string | undefined,
): Promise<AgentDefinition> {
  const { agents } = await agentIn(file, name);
  return (agents.find((agent) => agent.name === name) ?? agents[0]).definition;
}

/** What a command's `<agent>` names: a saved agent, or one of a file, which is then `own`. */
export async function targetOf(
  target: string,
  options: { agent?: string; agentVersion?: number },
): Promise<{ agent: string; own?: Exported }> {
  const isFile = isAgentFile(target) || /[/\\]/.test(target);
  if (isFile ? options.agentVersion : options.agent)
    throw new Failure('usage', '--agent is for a module, and --agent-version for a saved agent.');
  const own = isFile ? await agentIn(target, options.agent) : undefined;
  return { agent: options.agent ?? own?.agents[0].name ?? target, own };
}
