import type { AgentDefinition, ToolDefinition, ToolJob } from '@belay/messages';

/** Without a `kind`, a user's worker serves it. */
export type PinnedTool = ToolDefinition &
  Pick<ToolJob, 'mcp' | 'http'> & {
    kind?:
      | 'question'
      | 'sleep'
      | 'event'
      | 'code'
      | 'choice'
      | 'agent'
      | 'mcp'
      | 'http'
      | 'skill'
      | 'knowledge'
      | 'client';
    /** The run calls it by itself, and no model is told of it. */
    isHidden?: boolean;
  };

/** One that Belay serves. */
export function belayTool(
  fields: Pick<PinnedTool, 'kind' | 'name' | 'description'> & Partial<PinnedTool>,
  required: Record<string, object>,
  optional: Record<string, object> = {},
): PinnedTool {
  const inputSchema = {
    type: 'object',
    required: Object.keys(required),
    properties: { ...required, ...optional },
    additionalProperties: false,
  };
  return { inputSchema, idempotent: true, leaseSeconds: 30, ...fields };
}

/** Even under two keys. A user's idempotent tool may be a payment, which only its key keeps from happening twice. */
export const isHarmlessTwice = ({ readOnly, idempotent, kind }: PinnedTool): boolean =>
  Boolean(readOnly || (idempotent && kind && kind !== 'mcp' && kind !== 'http'));

/** An agent as one run has it: its variables filled in, with all its tools and its strategy's briefing. */
export type Pinned = Omit<AgentDefinition, 'tools'> & {
  tools: PinnedTool[];
  writesCode?: boolean;
  statesSchema?: boolean;
  /** Of an outside agent's run. With `tool`, it makes that one call for an MCP client. */
  outside?: { tool?: string };
};
