import type { Config } from '@belay/config';
import type { Durable } from '@belay/durable';
import type { FieldError } from '@belay/messages';
import { errorsAt, matchesGlob, meantBy } from '@belay/rules';
import { type AgentName, AgentNames } from './agent-names.ts';
import { allowedEntries, catalogKeyOf, catalogRows, serversFor } from './mcp-catalog.ts';

const PATIENCE_MS = 2000;

export type Names = Record<'agent' | 'tool', string[]>;

const NONE: Names = { agent: [], tool: [] };

/** A pause, a cap or a rule on a misspelt name would hold nothing back, and nobody would know. */
export function checkName(
  known: Names,
  kind: keyof Names,
  name: string | undefined,
  path: string = kind,
): FieldError[] {
  if (name === undefined || known[kind].some((one) => matchesGlob(name, one))) return [];
  const other = kind === 'agent' ? 'tool' : 'agent';
  const meant = meantBy(name, known[kind]);
  const hint = meant
    ? `Did you mean "${meant}"?`
    : known[other].includes(name) &&
      `That is the name of ${other === 'tool' ? 'a' : 'an'} ${other}.`;
  return errorsAt(
    path,
    hint &&
      `No ${kind} matches "${name}". ${hint} If it is right, add "force": true, or --force in the CLI.`,
  );
}

/** A tenant's agents and tools. They come from the store, so no other service need be up. */
export class KnownNames {
  private readonly agents: AgentNames;
  private readonly catalogs: ReturnType<typeof catalogRows>;

  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
  ) {
    this.agents = new AgentNames(durable.store);
    this.catalogs = catalogRows(durable.store);
  }

  /** None, if they cannot be read in time: a check of spelling must never stop the kill switch. */
  of(tenant: string): Promise<Names> {
    const { clock, log } = this.durable;
    return new Promise((resolve) => {
      const cancel = clock.after(PATIENCE_MS, () => {
        log.warn(
          { tenant },
          'The store is slow, so a name was taken without a check of its spelling.',
        );
        resolve(NONE);
      });
      void this.read(tenant)
        .catch((err: unknown) => (log.warn({ err }, 'reading the names of agents failed'), NONE))
        .then(resolve)
        .finally(cancel);
    });
  }

  private async read(tenant: string): Promise<Names> {
    const agents: AgentName[] = [];
    for await (const agent of this.agents.after(tenant)) agents.push(agent);
    const tools = new Set(agents.flatMap((agent) => agent.tools ?? []));
    const used = (['mcp', 'http'] as const)
      .flatMap((kind) => serversFor(this.config, kind, tenant))
      .filter((server) => tools.has(`${server}.*`));
    const catalogs = used.length > 0 ? await this.catalogs.get(used.map(catalogKeyOf)) : [];
    const ofServers = catalogs.flatMap((catalog) => allowedEntries(this.config, catalog));
    return {
      agent: agents.map(({ name }) => name),
      tool: [
        ...[...tools].filter((tool) => !tool.endsWith('*')),
        ...ofServers.map(({ name }) => name),
      ],
    };
  }
}
