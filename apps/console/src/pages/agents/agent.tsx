import type { Rollout, SavedAgent } from '@belay/messages';
import type { ReactNode } from 'react';
import { useGet, useMay } from '../../api/queries.ts';
import { at } from '../../api/request.ts';
import { useAddressQuery } from '../../ui/address.ts';
import { Card, Page, Tabs } from '../../ui/layout.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Table } from '../../ui/table.tsx';
import { Badge, Fields, Value } from '../../ui/values.tsx';
import { WorkflowGraph } from '../runs/workflow.tsx';
import { Playground } from './playground.tsx';
import { Versions } from './versions.tsx';

function Definition({ definition }: SavedAgent): ReactNode {
  const { name, instructions, tools, policy, steps, ...settings } = definition;
  return (
    <>
      {steps && (
        <Card title="Workflow">
          <WorkflowGraph workflow={definition} />
        </Card>
      )}
      <div className="halves">
        <div className="stack">
          {instructions && (
            <Card title="Instructions">
              <div className="padded">
                <Value of={instructions} />
              </div>
            </Card>
          )}
          <Card title="Tools">
            <Table
              label="Tools"
              items={tools}
              keyOf={(tool) => tool.name}
              empty={<Empty title="It has none of its own" />}
              columns={{
                Tool: (tool) => <span className="mono">{tool.name}</span>,
                '~Description': ({ description }) => <span title={description}>{description}</span>,
                'A repeated call': ({ readOnly, repeatable, idempotent }) =>
                  readOnly
                    ? 'runs, as it only reads'
                    : repeatable
                      ? 'runs again'
                      : idempotent
                        ? 'runs under its first key'
                        : 'is refused',
              }}
            />
          </Card>
          <Card title="Policy">
            <Table
              label="Policy"
              items={policy}
              keyOf={(rule) => policy.indexOf(rule)}
              empty={<Empty title="It has no rule of its own" />}
              columns={{
                Tool: ({ tool }) => <span className="mono">{tool}</span>,
                '~When': ({ when = 'always' }) => <div className="mono text">{when}</div>,
                Action: ({ action }) => <Badge of={action} />,
              }}
            />
          </Card>
        </div>
        <Card title="Settings">
          <div className="padded">
            <Fields of={settings} />
          </div>
        </Card>
      </div>
    </>
  );
}

export function AgentPage({ name }: { name: string }): ReactNode {
  const { tab, version } = useAddressQuery();
  const { data: rollout } = useGet<Rollout>(at`/v1/agents/${name}/rollout`);
  const query = useGet<SavedAgent>(at`/v1/agents/${name}`, { version }, { everyMs: false });
  const shown = query.data?.version;
  const isLive = [rollout?.version, rollout?.candidate?.version].includes(shown);
  const mayTry = useMay('developer');
  const options = {
    '': 'Definition',
    versions: 'Versions',
    ...(mayTry && { playground: 'Playground' }),
  };
  const actions = (
    <>
      <a href={at`#/runs?agent=${name}`}>Its runs</a>
      <Tabs label="View" name="tab" options={options} />
    </>
  );
  return (
    <Page
      title={name}
      under={['Agents', '#/agents']}
      badge={
        shown && (
          <>
            <Badge of={`v${shown}`} />
            {rollout && !isLive && (
              <span>
                <Badge of="not_live" /> New runs take v{rollout.version}.
              </span>
            )}
          </>
        )
      }
      actions={actions}
    >
      {tab === 'versions' ? (
        <Versions name={name} />
      ) : (
        <Loaded query={query}>
          {(agent) =>
            tab && mayTry ? (
              <Playground key={agent.version} {...agent} />
            ) : (
              <Definition {...agent} />
            )
          }
        </Loaded>
      )}
    </Page>
  );
}
