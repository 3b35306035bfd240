import type { ListedRun } from '@belay/messages';
import type { ReactNode } from 'react';
import { between, visible, words } from '../../ui/formats.ts';
import { Empty } from '../../ui/states.tsx';
import { type Columns, Table } from '../../ui/table.tsx';
import { Badge, Cost, RunLink, UserLink, When } from '../../ui/values.tsx';
import { stateOfRun, useLiveRun } from './live.ts';

/** Each costs a request at every refresh. */
const MAX_FOLLOWED = 10;

type Row = ListedRun & { isFollowed: boolean };

export const noRuns = (title: string): ReactNode => (
  <Empty title={title}>
    Start one with <code>belay run AGENT</code>, or in an agent's playground.
  </Empty>
);

function Status({ row }: { row: Row }): ReactNode {
  const live = useLiveRun(row.id, row.isFollowed);
  const { error, isTrial, forkedFrom, parentRunId, resumedFrom, match } = row;
  const marks = {
    trial: isTrial,
    fork: forkedFrom,
    child: parentRunId,
    resumption: resumedFrom,
    partial_match: match === 'partial',
  };
  return (
    <>
      <Badge of={live ? stateOfRun(live.run) : row.status} />{' '}
      {Object.entries(marks).map(([mark, isOn]) => isOn && <Badge key={mark} of={mark} />)}{' '}
      {error && <span className="quiet">{words(error.code)}</span>}
    </>
  );
}

function CostSoFar({ row }: { row: Row }): ReactNode {
  const live = useLiveRun(row.id, row.isFollowed);
  if (row.endedAt) return <Cost usage={row.usage} />;
  if (!live) return <span className="quiet">open</span>;
  return (
    <>
      {live.isPartial && 'over '}
      <Cost usage={live.usage} />
    </>
  );
}

const COLUMNS = {
  Run: ({ id }) => <RunLink id={id} isMain />,
  Status: (row) => <Status row={row} />,
  Agent: ({ agent, agentVersion }) => (agentVersion ? `${agent} v${agentVersion}` : agent),
  '~Input': ({ preview = '' }) => visible(preview),
  User: ({ user }) => user && <UserLink name={user} />,
  Started: ({ createdAt }) => <When time={createdAt} />,
  '>Took': ({ createdAt, endedAt }) => endedAt && between(createdAt, endedAt),
  '>Cost': (row) => <CostSoFar row={row} />,
} satisfies Columns<Row>;

const { Agent, User, Started, '>Took': took, ...BRIEF } = COLUMNS;

interface Props {
  label: string;
  items: ListedRun[];
  isBrief?: boolean;
  empty?: ReactNode;
}

export function RunsTable({ items, isBrief, ...table }: Props): ReactNode {
  const followed = new Set(items.filter(({ endedAt }) => !endedAt).slice(0, MAX_FOLLOWED));
  return (
    <Table<Row>
      {...table}
      items={items.map((run) => ({ ...run, isFollowed: followed.has(run) }))}
      columns={isBrief ? BRIEF : COLUMNS}
      keyOf={({ id }) => id}
    />
  );
}
