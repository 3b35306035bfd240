import type { AgentDefinition } from '@belay/messages';
import { isBuiltIn, toolsOf } from './built-in-tools.ts';
import { usesOf } from './mcp-uses.ts';

/** All that a rule or a pause may name. An MCP server's tools may change, so they are one pattern. */
export function toolNamesOf(agent: AgentDefinition): string[] {
  const processors = [agent.input, agent.output].flatMap((one) => one?.processors ?? []);
  return [
    ...toolsOf(agent).flatMap((tool) => (isBuiltIn(tool) ? [] : tool.name)),
    ...(agent.body ? [agent.body.tool] : []),
    ...usesOf(agent).map(({ server }) => `${server}.*`),
    ...(agent.contextBlocks ?? []).flatMap(({ tool }) => tool ?? []),
    ...processors.flatMap((processor) => (processor.type === 'custom' ? processor.tool : [])),
  ];
}
