import type { McpDefinition, McpServer, McpTool, Page as ListPage } from '@belay/messages';
import type { ReactNode } from 'react';
import { useCaller, useGet } from '../api/queries.ts';
import { at, post } from '../api/request.ts';
import { useAddressQuery } from '../ui/address.ts';
import { Action } from '../ui/dialog.tsx';
import { counted } from '../ui/formats.ts';
import { Card, Page, Tabs } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { Badge, Changes, changesBetween, Fields, Value } from '../ui/values.tsx';

const termsOf = (definition?: McpDefinition): object =>
  Object.fromEntries(Object.entries(definition ?? {}).filter(([key]) => key !== 'digest'));

function Definition({ pinned, offered, problem }: McpTool): ReactNode {
  if (problem) return <Value of={problem} />;
  if (offered) return <Changes of={changesBetween(termsOf(pinned), termsOf(offered))} />;
  return (
    <details>
      <summary className="line">{pinned?.description ?? 'As it is pinned'}</summary>
      <Fields of={termsOf(pinned)} />
    </details>
  );
}

/** It names the definition that was read, so one that has changed again is refused. */
function Accept({ server, tool }: { server: string; tool: McpTool }): ReactNode {
  const { name, status, offered } = tool;
  if (!offered || (status !== 'changed' && status !== 'new')) return null;
  const body = { tool: name, digest: offered.digest };
  return (
    <Action
      label="Accept"
      title={`Accept ${name}?`}
      act={() => post(at`/v1/mcp-servers/${server}/accept`, body)}
    >
      <p>The models of every tenant will read this definition, and may call the tool.</p>
      <Definition {...tool} />
    </Action>
  );
}

function Server({ name, status, error, isHttp, tools }: McpServer): ReactNode {
  const { show } = useAddressQuery();
  const isOperator = useCaller().actor.via === 'operator';
  const shown = tools.filter((tool) => show === 'all' || tool.status !== 'active');
  const marks = (
    <>
      <span className="quiet">{counted(tools.length, isHttp ? 'HTTP tool' : 'tool')}</span>
      <Badge of={status} />
    </>
  );
  return (
    <Card title={name} actions={marks}>
      {error && <div className="notice bad">{error}</div>}
      <Table
        label={`Tools of ${name}`}
        items={shown}
        keyOf={(tool) => tool.name}
        columns={{
          Tool: (tool) => (
            <span className="mono" title={tool.name}>
              {tool.name}
            </span>
          ),
          Status: (tool) => <Badge of={tool.status} />,
          '~Definition': (tool) => <Definition {...tool} />,
          ...(isOperator && {
            '>Actions': (tool: McpTool) => <Accept server={name} tool={tool} />,
          }),
        }}
      />
    </Card>
  );
}

const heldIn = ({ tools }: McpServer): number =>
  tools.filter(({ status }) => status !== 'active').length;

export function McpPage(): ReactNode {
  const tabs = <Tabs label="Show" name="show" options={{ '': 'Held back', all: 'All tools' }} />;
  return (
    <Page title="MCP tools" actions={tabs}>
      <p className="quiet">
        Each tool's definition is pinned. One that is new or has changed is held back until the
        operator accepts it.
      </p>
      <Loaded query={useGet<ListPage<McpServer>>('/v1/mcp-servers')}>
        {({ items }) =>
          items[0] ? (
            items
              .toSorted((a, b) => heldIn(b) - heldIn(a))
              .map((server) => <Server key={server.name} {...server} />)
          ) : (
            <Empty title="No MCP server is open to this tenant">
              Add one to <code>mcpServers</code> in belay.yaml.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
