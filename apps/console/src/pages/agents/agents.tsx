import type { ListedAgent } from '@belay/messages';
import type { ReactNode } from 'react';
import { usePages } from '../../api/queries.ts';
import { at } from '../../api/request.ts';
import { Page } from '../../ui/layout.tsx';
import { Empty } from '../../ui/states.tsx';
import { PagedTable } from '../../ui/table.tsx';
import { When } from '../../ui/values.tsx';
import { WaysIn } from '../overview/ways-in.tsx';

export function AgentsPage(): ReactNode {
  return (
    <Page title="Agents">
      <WaysIn />
      <div className="card">
        <PagedTable
          label="Agents"
          pages={usePages<ListedAgent>('/v1/agents')}
          keyOf={({ name }) => name}
          empty={
            <Empty title="No agent is saved">
              Save one with <code>belay apply FILE</code>.
            </Empty>
          }
          columns={{
            Agent: ({ name }) => (
              <a className="main" href={at`#/agents/${name}`}>
                {name}
              </a>
            ),
            Live: ({ rollout: { version, candidate } }) =>
              `v${version}${candidate ? `, and v${candidate.version} on ${candidate.percent}%` : ''}`,
            Models: ({ models }) => models.join(', '),
            '~Tools': ({ tools }) => <span className="mono">{tools.join(', ')}</span>,
            '>Last saved': ({ savedAt }) => <When time={savedAt} />,
          }}
        />
      </div>
    </Page>
  );
}
