import type { Action, AuditRecord } from '@belay/messages';
import type { ReactNode } from 'react';
import { useGet, usePages } from '../api/queries.ts';
import { download } from '../api/request.ts';
import { useAddressQuery } from '../ui/address.ts';
import { visible } from '../ui/formats.ts';
import { Button } from '../ui/forms.tsx';
import { Card, Filter, Page, Tabs } from '../ui/layout.tsx';
import { nameOfPeriod, startOf } from '../ui/periods.tsx';
import { Snippet } from '../ui/snippet.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Badge, changesBetween, Fields, RunLink, When } from '../ui/values.tsx';

const NOTHING = (
  <Empty title="Nothing is recorded here">
    Records appear a few seconds after what they tell of.
  </Empty>
);

const OUTCOMES = [
  'succeeded',
  'tool_failed',
  'denied',
  'rejected',
  'approval_expired',
  'limit_exceeded',
  'already_done',
  'invalid_arguments',
  'outcome_unknown',
  'stubbed',
];

const wasChanged = ({ arguments: made, proposedArguments }: Action): boolean =>
  made !== null && changesBetween(proposedArguments, made).length > 0;

function Folded({ line, all }: { line: unknown; all: object }): ReactNode {
  return (
    <details>
      <summary className="mono line">{visible(JSON.stringify(line ?? null).slice(0, 200))}</summary>
      <Fields of={all} />
    </details>
  );
}

function Filters({ children, file }: { children: ReactNode; file?: ReactNode }): ReactNode {
  return (
    <div className="row filters">
      {children}
      <Filter label="From" name="since" type="date" />
      <Filter label="To" name="until" type="date" />
      {file}
    </div>
  );
}

function Calls(): ReactNode {
  const { since, until, agent, tool, rule, approver, outcome, argument, min, max } =
    useAddressQuery();
  const filter = { agent, tool, rule, approver, outcome, argument, min, max };
  const query = { ...filter, order: 'newest', from: startOf(since), to: startOf(until, 1) };
  return (
    <>
      <Filters
        file={
          <Button
            label="Download CSV"
            act={() =>
              download(`calls_${nameOfPeriod(query)}.csv`, '/v1/audit/actions', {
                ...query,
                format: 'csv',
              })
            }
          />
        }
      >
        <Filter label="Agent" name="agent" />
        <Filter label="Tool" name="tool" />
        <Filter label="Rule" name="rule" />
        <Filter label="Approver" name="approver" />
        <Filter label="Outcome" name="outcome" options={OUTCOMES} />
        <Filter label="Argument" name="argument" unset="amount" />
        <Filter label="At least" name="min" unset="any" />
        <Filter label="At most" name="max" unset="any" />
      </Filters>
      <div className="card">
        <PagedTable
          label="Tool calls"
          pages={usePages<Action>('/v1/audit/actions', query)}
          keyOf={({ runId, callId }) => `${runId} ${callId}`}
          empty={NOTHING}
          columns={{
            When: ({ at }) => <When time={at} />,
            Run: ({ runId }) => <RunLink id={runId} />,
            Agent: (one) => one.agent,
            Tool: (one) => <span className="mono">{one.tool}</span>,
            '~Arguments': (one) => (
              <Folded line={one.arguments ?? one.proposedArguments} all={one} />
            ),
            'Decided by': ({ approvers }) => approvers.join(', '),
            Outcome: (one) => (
              <>
                <Badge of={one.outcome} /> {wasChanged(one) && <Badge of="changed" />}
              </>
            ),
          }}
        />
      </div>
    </>
  );
}

function Chain(): ReactNode {
  const key = useGet<{ publicKey: string }>('/v1/audit/key', {}, { everyMs: false });
  const file = `audit_${nameOfPeriod({})}.jsonl`;
  return (
    <Card
      title="The signed chain"
      actions={
        <Button label="Download the whole chain" act={() => download(file, '/v1/audit/export')} />
      }
    >
      <div className="stack padded">
        <p>
          The download has every record, whatever the filters below say. This public key checks it.
        </p>
        <Loaded query={key}>
          {({ publicKey }) => <Snippet label="the public key" text={publicKey} />}
        </Loaded>
      </div>
    </Card>
  );
}

function Records(): ReactNode {
  const { type, runId, since, until } = useAddressQuery();
  const query = { type, runId, order: 'newest', from: startOf(since), to: startOf(until, 1) };
  return (
    <>
      <Chain />
      <Filters>
        <Filter label="Type, such as key.created" name="type" />
        <Filter label="Run" name="runId" />
      </Filters>
      <div className="card">
        <PagedTable
          label="Records"
          pages={usePages<AuditRecord>('/v1/audit', query)}
          keyOf={({ id }) => id}
          empty={NOTHING}
          columns={{
            When: ({ at }) => <When time={at} />,
            Type: (one) => <span className="mono">{one.type}</span>,
            By: ({ actor }) => actor?.name ?? 'Belay',
            Run: (one) => one.runId && <RunLink id={one.runId} />,
            '~Data': ({ data }) => <Folded line={data} all={data} />,
          }}
        />
      </div>
    </>
  );
}

export function AuditPage(): ReactNode {
  const { view } = useAddressQuery();
  return (
    <Page
      title="Audit"
      actions={
        <Tabs label="View" name="view" options={{ '': 'Tool calls', records: 'All records' }} />
      }
    >
      {view ? <Records /> : <Calls />}
    </Page>
  );
}
