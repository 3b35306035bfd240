import type { McpServer, McpTool } from '@belay/messages';
import { suggest } from '@belay/messages';
import { stringify } from 'yaml';
import { type Connection, connected } from '../connection.ts';
import { Failure } from '../exit.ts';
import { printList } from '../terminal/lists.ts';

const noteOf = ({ problem, offered, pinned }: McpTool): string =>
  problem ?? (offered ?? pinned)?.description ?? '';

export const list = connected(async ({ belay, terminal }) => {
  const page = await belay.mcpServers();
  const items = page.items.flatMap(({ name, status, error = '', tools }) => [
    { name, status, note: error },
    ...tools.map((tool) => ({ name: tool.name, status: tool.status, note: noteOf(tool) })),
  ]);
  terminal.answer(page, () =>
    printList(terminal, { items, next: null }, 'belay.yaml has no mcpServers or httpTools.', {
      name: ({ name }) => name,
      status: ({ status }) => status,
      note: ({ note }) => note,
    }),
  );
});

async function find({ belay }: Connection, name: string): Promise<[McpServer, McpTool]> {
  const all = (await belay.mcpServers()).items.flatMap((server) =>
    server.tools.map((tool): [McpServer, McpTool] => [server, tool]),
  );
  const names = all.map(([, tool]) => tool.name);
  const found = all[names.indexOf(name)];
  if (found) return found;
  throw new Failure('not_found', `There is no MCP tool "${name}". ${suggest(name, names)}`);
}

export const show = connected(async (connection, _options, name: string) => {
  const { terminal, command } = connection;
  const [, tool] = await find(connection, name);
  terminal.answer(tool, () => {
    terminal.print(stringify(tool).trimEnd());
    if (tool.offered && !tool.problem)
      terminal.note(`To take it: ${command(`mcp accept ${name} ${tool.offered.digest}`)}`);
  });
});

export const accept = connected(async (connection, _options, tool: string, digest: string) => {
  const { belay, terminal } = connection;
  const [{ name }] = await find(connection, tool);
  const server = await belay.acceptMcpTool(name, { tool, digest });
  terminal.answer(server, () => terminal.print(`Accepted. New runs get ${tool}.`));
});
