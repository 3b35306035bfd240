import { deriveId } from '@belay/durable';
import {
  asText,
  BelayError,
  closedObject,
  Id,
  isJsonObject,
  JsonValue,
  MCP_META,
  parseWith,
  RunRequest,
} from '@belay/messages';
import type { CallToolResult, ListToolsResult, Tool } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { Agents, type Requester } from '../../agents/agents.ts';
import { delegateTool } from '../../agents/tools/built-in-tools.ts';
import type { RunState } from '../../core/machine/state.ts';
import { RunQuota } from '../../core/runs/run-quota.ts';
import { viewOf } from '../../core/runs/run-view.ts';
import { RunWatch } from '../../core/runs/run-watch.ts';
import { Runs } from '../../core/runs/runs.ts';
import { Threads } from '../../core/threads/threads.ts';

export interface Visit {
  requester: Requester;
  waitSeconds: number;
  traceparent: string | undefined;
  signal: AbortSignal;
}

type Call = { name: string; arguments?: unknown; _meta?: Record<string, unknown> };

const PAGE = 200;

/** No agent's name begins with an underscore. */
const RESULT_TOOL: Tool = {
  name: '_belay_result',
  description: 'Waits for a run that had not ended when its tool answered, and gives its result.',
  inputSchema: { type: 'object', required: ['runId'], properties: { runId: { type: 'string' } } },
  annotations: { readOnlyHint: true },
};

function resultOf(state: RunState): CallToolResult {
  const { id, status, output, error, usage, waitingFor } = viewOf(state);
  const _meta = { [MCP_META.runId]: id, [MCP_META.costUsd]: usage.costUsd };
  const says = (text: string): CallToolResult => ({ content: [{ type: 'text', text }], _meta });
  if (status === 'completed')
    return { ...says(asText(output)), ...(isJsonObject(output) && { structuredContent: output }) };
  if (state.ending) {
    const why = error ? `failed with ${error.code}. ${error.message}` : 'was cancelled.';
    return { ...says(`The run ${id} ${why}`), isError: true };
  }
  const waits = [...new Set(waitingFor.map(({ kind }) => kind))].join(', ');
  return says(
    `The run has not ended, and waits for: ${waits}. Do not start it again. ` +
      `Call ${RESULT_TOOL.name} with the runId "${id}".`,
  );
}

/** Each agent that a key may start is a tool to that key's MCP client. */
@Injectable()
export class AgentsAsTools {
  constructor(
    private readonly agents: Agents,
    private readonly runs: Runs,
    private readonly threads: Threads,
    private readonly quota: RunQuota,
    private readonly watch: RunWatch,
  ) {}

  async list({ requester }: Visit, after?: string): Promise<ListToolsResult> {
    const { items, next } = await this.agents.list(requester, { after, limit: PAGE });
    const tools = items.map(async ({ name }) => {
      const { definition } = await this.agents.get(requester, name);
      const { description, inputSchema } = delegateTool(name, definition);
      return { name, description, inputSchema } as Tool;
    });
    const all = [...(await Promise.all(tools)), ...(after ? [] : [RESULT_TOOL])];
    return { tools: all, ...(next && { nextCursor: next }) };
  }

  /** A refusal is a result, so that the calling model reads it. */
  async call(visit: Visit, call: Call): Promise<CallToolResult> {
    try {
      const run = await this.runOf(visit, call);
      return resultOf(await this.watch.untilEnded(run, visit.waitSeconds, visit.signal));
    } catch (error) {
      if (!(error instanceof BelayError) || error.code === 'unavailable') throw error;
      const hint = error.errors?.some(({ path }) => path === 'user')
        ? ` The client sets it as ${MCP_META.user} in _meta.`
        : '';
      return { content: [{ type: 'text', text: error.message + hint }], isError: true };
    }
  }

  private async runOf(
    visit: Visit,
    { name, arguments: args, _meta = {} }: Call,
  ): Promise<RunState> {
    const { requester } = visit;
    if (name === RESULT_TOOL.name)
      return this.runs.get(requester, parseWith(closedObject({ runId: Id }), args ?? {}).runId);
    const key = _meta[MCP_META.idempotencyKey] ?? undefined;
    const request = parseWith(RunRequest, {
      agent: name,
      input: parseWith(closedObject({ input: JsonValue }), args ?? {}).input,
      id: key === undefined ? undefined : deriveId('run', 'mcp', asText(key)),
      user: _meta[MCP_META.user],
      threadId: _meta[MCP_META.threadId],
    });
    const traceparent =
      typeof _meta.traceparent === 'string' ? _meta.traceparent : visit.traceparent;
    await this.quota.admit(requester.tenant, request.id);
    return (await this.threads.start(requester, request, { traceparent })).run;
  }
}
