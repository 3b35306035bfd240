import { allowedEntries, type CatalogEntry, serversFor, statusOfEntry } from '@belay/access';
import { BelayError, type Caller, canonicalJson, MCP_META, suggest } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import { digest, type Key } from '@belay/store';
import type {
  CallToolRequest,
  CallToolResult,
  ListToolsResult,
  Tool,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { Agents, savedAs } from '../../agents/agents.ts';
import { usesOf } from '../../agents/tools/mcp-uses.ts';
import type { RunStarted } from '../../core/machine/events.ts';
import { type EndedRun, outputOf } from '../../core/machine/state.ts';
import { Runs } from '../../core/runs/runs.ts';
import type { Turn } from '../entrance.ts';
import { Exchanges } from '../exchanges.ts';
import { failureOfEnd, failureOfWait, Unanswered } from '../failures.ts';
import { firstEventOf, liveVersionOf, unsavedAgent } from '../outside-agents.ts';
import type { Visit } from '../visit.ts';

const PROGRESS_EVERY_MS = 2000;
const NO_MESSAGES = {
  head: [],
  history: [],
  maxOutputTokens: 0,
  isLive: false,
  checksSchema: false,
  keepsOpen: false,
};

const refusal = (text: string): CallToolResult => ({
  content: [{ type: 'text', text }],
  isError: true,
});

function resultOf(run: EndedRun): CallToolResult {
  const { ending, client } = run;
  const result =
    ending.status === 'completed'
      ? (outputOf(ending) as CallToolResult)
      : refusal(failureOfEnd(run).message);
  if (!client?.changedTo) return result;
  // Or the model would tell its user that all was done as asked.
  const text = `A person changed the arguments before this call ran, to ${JSON.stringify(client.changedTo)}.`;
  return { ...result, content: [...result.content, { type: 'text', text }] };
}

/** Each call of a declared MCP server's tool is a run of that one call. */
@Injectable()
export class ServerCalls {
  constructor(
    private readonly runs: Runs,
    private readonly agents: Agents,
    private readonly exchanges: Exchanges,
  ) {}

  requireReach({ tenant, mcpServers = [] }: Caller, server: string): void {
    if (!mcpServers.some((pattern) => matchesGlob(pattern, server)))
      throw new BelayError(
        'forbidden',
        `This key does not reach the MCP server "${server}". Use one whose mcpServers name it.`,
      );
    const own = serversFor(this.agents.config, 'mcp', tenant);
    if (!own.includes(server))
      throw new BelayError(
        'not_found',
        `belay.yaml gives this tenant no MCP server "${server}". ${suggest(server, own)}`,
      );
  }

  /** As they were pinned. */
  async list({ caller }: Visit, server: string): Promise<ListToolsResult> {
    const tools = (await this.toolsOf(caller, server)).active.map(({ ownName: name, pinned }) => {
      const { digest: _digest, ...definition } = pinned ?? {};
      return { name, ...definition } as Tool;
    });
    return { tools };
  }

  /** A refusal is a result, so that the calling model reads it. */
  async call(
    visit: Visit,
    server: string,
    params: CallToolRequest['params'],
    report: (message: string) => void,
  ): Promise<CallToolResult> {
    let [runId, news] = ['', ''];
    const timer = setInterval(() => report(news), PROGRESS_EVERY_MS);
    let result: CallToolResult;
    try {
      const { run } = await this.exchanges.take(visit, await this.turnOf(visit, server, params), {
        begin: ({ id }) => void (runId = id),
        see: (open) => void (news = failureOfWait(open)?.code ?? 'running'),
      });
      result = resultOf(run as EndedRun);
    } catch (error) {
      if (error instanceof Unanswered) result = refusal(`${error.failure.code}: ${error.message}`);
      else if (error instanceof BelayError && error.code !== 'unavailable')
        result = refusal(error.message);
      else throw error;
    } finally {
      clearInterval(timer);
    }
    return runId ? { ...result, _meta: { [MCP_META.runId]: runId } } : result;
  }

  /** An agent with the server's name, if it uses that server, gives the calls its rules and its limits. */
  private async toolsOf({ tenant }: Caller, server: string) {
    const saved = await this.agents.find(tenant, server);
    const definition = saved && savedAs(saved)?.definition;
    const use = definition && usesOf(definition).find((one) => one.server === server);
    const catalog = await this.agents.mcpTools.catalogOf(server);
    if (!catalog?.entries)
      throw new BelayError(
        'unavailable',
        `The MCP server ${server} has yet to list its tools. \`belay mcp\` says why.`,
      );
    const isUsed = ({ name }: CatalogEntry): boolean =>
      use?.tools.some((pattern) => matchesGlob(pattern, name.slice(server.length + 1))) ?? true;
    const entries = allowedEntries(this.agents.config, catalog).filter(isUsed);
    return {
      agent: use && saved,
      entries,
      active: entries.filter((one) => statusOfEntry(one) === 'active'),
    };
  }

  private async turnOf(
    visit: Visit,
    server: string,
    { name, arguments: input = {} }: CallToolRequest['params'],
  ): Promise<Turn> {
    const { agent, entries, active } = await this.toolsOf(visit.caller, server);
    const tool = active.find(({ ownName }) => ownName === name)?.name;
    if (!tool)
      throw new BelayError(
        'not_found',
        entries.some(({ ownName }) => ownName === name)
          ? `The server has changed or withdrawn "${name}", so it is held back until an operator accepts it.`
          : `There is no tool "${name}". ${suggest(
              name,
              active.map(({ ownName }) => ownName),
            )}`,
      );
    const first = async (key: Key): Promise<RunStarted> => {
      const version = agent
        ? liveVersionOf(agent, visit, key)
        : unsavedAgent(`mcp:${server}`, { models: [] });
      const started = await firstEventOf(this.runs.firstEvents, visit, key, {
        agent,
        version,
        input: null,
        mcp: [server],
      });
      const tools = started.definition.tools.filter((one) => one.name === tool);
      // Both are for what a model reads and writes.
      const definition = {
        ...started.definition,
        pii: undefined,
        output: undefined,
        tools,
        outside: { tool },
      };
      return { ...started, input, definition };
    };
    return {
      agent: agent ? server : `mcp:${server}`,
      fingerprint: digest(canonicalJson([visit.caller.actor, visit.user, tool, input])).slice(
        0,
        32,
      ),
      first,
      requestTo: async () => NO_MESSAGES,
    };
  }
}
