import type { Config } from '@belay/config';
import {
  type AgentDefinition,
  allStepsOf,
  type FieldError,
  suggest,
  ToolDefinition,
} from '@belay/messages';
import { errorsAt } from '@belay/rules';

// What an agent says of MCP servers and HTTP APIs.

export const NOUNS = { mcp: 'MCP server', http: 'entry of httpTools' };

interface Use {
  kind: 'mcp' | 'http';
  /** Where the agent says it. */
  path: string;
  server: string;
  tools: string[];
}

export function usesOf(agent: AgentDefinition): Use[] {
  return (['mcp', 'http'] as const).flatMap((kind) =>
    (agent[kind] ?? []).map((use, i) => ({
      kind,
      path: `${kind}[${i}]`,
      ...(typeof use === 'string' ? { server: use, tools: ['*'] } : use),
    })),
  );
}

/** Where its rules, limits and steps name a tool of the server. */
function mentionsOf(agent: AgentDefinition, server: string): [path: string, tool: string][] {
  const all = [
    ...agent.policy.map(({ tool }, i) => [`policy[${i}].tool`, tool]),
    ...agent.limits.map(({ tool }, i) => [`limits[${i}].tool`, tool]),
    ...allStepsOf(agent).map(([path, { tool = '' }]) => [`${path}.tool`, tool]),
  ] as [string, string][];
  return all.filter(([, tool]) => tool.startsWith(`${server}.`));
}

/** Until a server has listed its tools, any name is taken on trust. The first run checks it. */
export function presumedTools(agent: AgentDefinition): ToolDefinition[] {
  return usesOf(agent).flatMap(({ server }) =>
    [`${server}.*`, ...mentionsOf(agent, server).map(([, tool]) => tool)].map((pattern) =>
      ToolDefinition.parse({ name: pattern.replace(/[*?]/g, '_') }),
    ),
  );
}

/** A rule with a misspelt name would leave the real tool ungated. */
export function checkMentions(agent: AgentDefinition, known: ToolDefinition[]): FieldError[] {
  const names = known.map(({ name }) => name);
  return usesOf(agent).flatMap(({ server }) =>
    mentionsOf(agent, server).flatMap(([path, tool]) =>
      errorsAt(
        path,
        !/[*?]/.test(tool) &&
          !names.includes(tool) &&
          `The agent has no tool "${tool}". ${suggest(tool, names)}`,
      ),
    ),
  );
}

export function checkUses(agent: AgentDefinition, config: Config): FieldError[] {
  const others = [...agent.tools.map(({ name }) => name), ...(agent.delegates ?? [])];
  return usesOf(agent).flatMap(({ kind, path, server }, i, all) => {
    const declared = [...config.serversOf(kind).keys()];
    const clash = others.find((name) => name.startsWith(`${server}.`));
    return errorsAt(
      path,
      (!declared.includes(server) &&
        !config.isStandIn &&
        `belay.yaml has no ${NOUNS[kind]} "${server}". ${suggest(server, declared)}`) ||
        (all.findIndex((use) => use.server === server) < i && 'It is listed twice. Remove one.') ||
        (clash && `Names that begin with "${server}." are the server's. Rename "${clash}".`),
    );
  });
}
