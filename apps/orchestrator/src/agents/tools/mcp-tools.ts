import {
  allowedEntries,
  type Catalog,
  catalogKeyOf,
  catalogRows,
  serversFor,
  statusOfEntry,
} from '@belay/access';
import type { Config } from '@belay/config';
import type { Durable, RowStorage } from '@belay/durable';
import { type AgentDefinition, describeErrors, type FieldError, suggest } from '@belay/messages';
import { errorsAt, matchesGlob } from '@belay/rules';
import { checkMentions, NOUNS, usesOf } from './mcp-uses.ts';
import type { PinnedTool } from './pinned.ts';

/** For a server's very first listing. */
const PATIENCE_MS = 20_000;
const LOOK_EVERY_MS = 100;
const LEASE_SECONDS = 10;
const MAX_TOOLS = 512;

export interface McpToolset {
  /** Those that a run may be given now. */
  active: PinnedTool[];
  /** Also those that are quarantined or missing, which a rule may still name. */
  known: PinnedTool[];
  /** The servers that have never listed their tools. */
  unlisted: string[];
  errors: FieldError[];
}

/** Why no run of the agent may start, if anything. */
export function objectionTo(agent: AgentDefinition, toolset: McpToolset): string | undefined {
  const [server] = toolset.unlisted;
  if (usesOf(agent).some((use) => use.server === server && use.kind === 'http'))
    return `tool-runner has yet to read httpTools.${server}. Start it with this belay.yaml.`;
  if (server) return `The MCP server ${server} has yet to list its tools. \`belay mcp\` says why.`;
  return toolset.errors.length > 0 ? `${agent.name}: ${describeErrors(toolset.errors)}` : undefined;
}

/** An agent's MCP and HTTP tools, as tool-runner has pinned them. */
export class McpTools {
  private readonly rows: RowStorage<Catalog>;
  private readonly hasWaitedFor = new Set<string>();

  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
  ) {
    this.rows = catalogRows(durable.store);
  }

  async of(tenant: string, agent: AgentDefinition): Promise<McpToolset> {
    const toolset: McpToolset = { active: [], known: [], unlisted: [], errors: [] };
    for (const { kind, path, server, tools: patterns } of usesOf(agent)) {
      const settings = this.config.serversOf(kind).get(server);
      const mine = serversFor(this.config, kind, tenant);
      if (!settings || !mine.includes(server)) {
        const message = `belay.yaml gives this tenant no ${NOUNS[kind]} "${server}". ${suggest(server, mine)}`;
        toolset.errors.push({ path, message });
        continue;
      }
      const catalog = await this.catalogOf(server);
      if (!catalog?.entries) {
        toolset.unlisted.push(server);
        continue;
      }
      const entries = allowedEntries(this.config, catalog);
      const shortOf = ({ name }: { name: string }): string => name.slice(server.length + 1);
      for (const [j, pattern] of patterns.entries()) {
        const isIdle =
          pattern !== '*' && !entries.some((one) => matchesGlob(pattern, shortOf(one)));
        const hint =
          isIdle && `${server} offers no such tool. ${suggest(pattern, entries.map(shortOf))}`;
        toolset.errors.push(...errorsAt(`${path}.tools[${j}]`, hint));
      }
      for (const entry of entries) {
        if (!patterns.some((pattern) => matchesGlob(pattern, shortOf(entry)))) continue;
        const { name, ownName, pinned } = entry;
        const isIn = (list: string[]): boolean => list.some((one) => matchesGlob(one, ownName));
        const repeatable = isIn(settings.repeatable);
        const isHinted = pinned?.annotations?.readOnlyHint === true;
        const tool: PinnedTool = {
          kind,
          name,
          description: pinned?.description,
          leaseSeconds: LEASE_SECONDS,
          inputSchema: pinned?.inputSchema ?? { type: 'object' },
          idempotent: isIn(settings.idempotent),
          // The operator's word that a tool has an effect stands over the server's.
          ...(repeatable ? { repeatable } : { readOnly: isHinted || isIn(settings.readOnly) }),
          [kind]: { server, ownName, digest: pinned?.digest ?? '' },
        };
        toolset.known.push(tool);
        if (statusOfEntry(entry) === 'active') toolset.active.push(tool);
      }
    }
    const { known, unlisted, errors } = toolset;
    if (unlisted.length === 0 && errors.length === 0) errors.push(...checkMentions(agent, known));
    const isTooMany = agent.tools.length + known.length > MAX_TOOLS;
    errors.push(
      ...errorsAt(
        agent.mcp ? 'mcp' : 'http',
        isTooMany && `An agent has up to ${MAX_TOOLS} tools. Choose some, as {server, tools}.`,
      ),
    );
    return toolset;
  }

  /** It waits once at most, or a missing tool-runner would stall every batch of tasks. */
  async catalogOf(server: string): Promise<Catalog | undefined> {
    const { clock } = this.durable;
    const deadline = clock.steady() + PATIENCE_MS;
    for (;;) {
      const [catalog] = await this.rows.get([catalogKeyOf(server)]);
      if (catalog || this.hasWaitedFor.has(server)) return catalog;
      if (clock.steady() >= deadline) this.hasWaitedFor.add(server);
      await new Promise<void>((resume) => clock.after(LOOK_EVERY_MS, resume));
    }
  }
}
