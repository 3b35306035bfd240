import type { ApiKey, Role } from '@belay/messages';
import { connected } from '../connection.ts';
import { ago, status } from '../terminal/formats.ts';
import { gather, type PageOptions, printList } from '../terminal/lists.ts';
import { oneLine } from '../terminal/text.ts';

interface CreateOptions {
  role: Role[];
  group?: string[];
  agent?: string[];
  tool?: string[];
  mcpServer?: string[];
  expires?: string;
  rate?: number;
}

function stateOf({ revokedAt, expiresAt }: ApiKey): string {
  if (revokedAt) return 'revoked';
  if (!expiresAt) return 'active';
  return Date.parse(expiresAt) <= Date.now() ? 'expired' : `until ${expiresAt}`;
}

export const list = connected(async ({ belay, terminal }, options: PageOptions) => {
  printList(terminal, await gather(options, (paging) => belay.keys(paging)), 'There are no keys.', {
    key: ({ id }) => id,
    name: ({ name }) => name,
    status: (key) => status(stateOf(key)),
    made: ({ createdAt }) => ago(createdAt),
    roles: ({ roles }) => roles.join(', '),
    groups: ({ groups }) => groups.join(', '),
    'held to': ({ agents = [], tools = [] }) => [...agents, ...tools].join(', '),
  });
});

/** The key is alone on stdout, for `KEY=$(belay keys create ...)`. */
export const create = connected(
  async ({ belay, terminal }, options: CreateOptions, name: string) => {
    const { role: roles, group: groups, agent: agents, tool: tools, expires: expiresAt } = options;
    const bounds = {
      agents,
      tools,
      mcpServers: options.mcpServer,
      expiresAt,
      requestsPerSecond: options.rate,
    };
    const made = await belay.createKey({ name, roles, groups, ...bounds });
    terminal.answer(made, () => terminal.print(made.key));
    terminal.hint(`Keep it now, since it is never shown again. Its id is ${made.id}.`);
  },
);

export const revoke = connected(async ({ belay, terminal }, _options: object, id: string) => {
  const key = await belay.revokeKey(id);
  terminal.answer(key, () => terminal.print(`Revoked the key of ${oneLine(key.name)}.`));
});
