import type { CaseResult, Experiment, ListedExperiment } from '@belay/messages';
import { type ReactNode, useState } from 'react';
import { useGet, useMay, usePages } from '../api/queries.ts';
import { at, send } from '../api/request.ts';
import { go, useAddressQuery } from '../ui/address.ts';
import { Meter } from '../ui/charts.tsx';
import { count, duration, percent, visible } from '../ui/formats.ts';
import { Action } from '../ui/dialog.tsx';
import { Card, Facts, Page, Tabs } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { PagedTable, Table } from '../ui/table.tsx';
import { Badge, Usd, When } from '../ui/values.tsx';

const SHOWN_CASES = 100;

const hasPassed = ({ scores }: CaseResult): boolean => scores.every(({ passed }) => passed);

export function ExperimentsPage(): ReactNode {
  return (
    <Page title="Experiments">
      <div className="card">
        <PagedTable
          label="Experiments"
          pages={usePages<ListedExperiment>('/v1/experiments')}
          keyOf={({ id }) => id}
          empty={
            <Empty title="No experiments yet">
              Make one with <code>belay eval SUITE</code>.
            </Empty>
          }
          columns={{
            Experiment: ({ id }) => (
              <a className="main" href={at`#/experiments/${id}`}>
                {id}
              </a>
            ),
            Agent: ({ agent }) => agent,
            '~Pass rate': ({ variants }) =>
              variants
                .map(({ name, passed, cases }) => `${name}: ${percent(passed / cases)} of ${cases}`)
                .join(', '),
            Made: ({ createdAt }) => <When time={createdAt} />,
            '>Cost': ({ costUsd }) => <Usd amount={costUsd} />,
          }}
        />
      </div>
    </Page>
  );
}

function Result({ of }: { of?: CaseResult }): ReactNode {
  if (!of) return null;
  return (
    <div className="result">
      <Badge of={hasPassed(of) ? 'passed' : 'failed'} />{' '}
      <a href={at`#/runs/${of.runId}`}>Open run</a>
      {of.scores
        .filter(({ passed, detail }) => !passed || detail)
        .map(({ scorer, detail }, i) => (
          <div key={i} className="text quiet">
            {visible(detail ? `${scorer}: ${detail}` : scorer)}
          </div>
        ))}
    </div>
  );
}

function Cases({ variants, results }: Experiment): ReactNode {
  const { show } = useAddressQuery();
  const [limit, setLimit] = useState(SHOWN_CASES);
  const byCase = new Map<string, CaseResult[]>();
  for (const result of results)
    byCase.set(result.case, [...(byCase.get(result.case) ?? []), result]);
  const rows = [...byCase].filter(([, own]) => !show || !own.every(hasPassed));
  type Row = (typeof rows)[number];
  const columns = variants.map(({ name }) => [
    ` ${name}`,
    ([, own]: Row) => <Result of={own.find(({ variant }) => variant === name)} />,
  ]);
  return (
    <Card
      title="Cases"
      actions={<Tabs label="Show" name="show" options={{ '': 'All', failed: 'Failed' }} />}
    >
      <Table<Row>
        label="Cases"
        items={rows.slice(0, limit)}
        keyOf={([name]) => name}
        empty={<Empty title="Every case passed" />}
        columns={{
          Case: ([name]) => <div className="result text">{visible(name)}</div>,
          ...Object.fromEntries(columns),
        }}
      />
      {rows.length > limit && (
        <footer className="more">
          <button onClick={() => setLimit(limit * 2)}>
            Show more ({count(rows.length - limit)})
          </button>
        </footer>
      )}
    </Card>
  );
}

function Comparison({ variants }: Experiment): ReactNode {
  return (
    <Card title="Comparison">
      <Table
        label="Comparison"
        items={variants}
        keyOf={({ name }) => name}
        columns={{
          Variant: ({ name }) => name,
          '>Passed': ({ passed, cases }) => `${passed} of ${cases}`,
          '>Rate': ({ passed, cases }) => <strong>{percent(passed / cases)}</strong>,
          '~From 0 to 100%': ({ interval: [from, to = 0] }) => (
            <Meter from={from} value={to} of={1} />
          ),
          '>95% interval': ({ interval }) => interval.map(percent).join(' to '),
          '>Cost': ({ costUsd }) => <Usd amount={costUsd} />,
          '>Median time': ({ medianMs }) => duration(medianMs),
        }}
      />
    </Card>
  );
}

export function ExperimentPage({ id }: { id: string }): ReactNode {
  const path = at`/v1/experiments/${id}`;
  const query = useGet<Experiment>(path, {}, { everyMs: false });
  const remove = useMay('developer') && query.data && (
    <Action
      label="Delete"
      title={`Delete ${id}?`}
      tone="danger"
      act={() => send('DELETE', path).then(() => go('/experiments'))}
    >
      <p>Its runs stay.</p>
    </Action>
  );
  return (
    <Page title={id} under={['Experiments', '#/experiments']} actions={remove}>
      <Loaded query={query}>
        {(one) => (
          <>
            <div className="card padded">
              <Facts
                of={{
                  Suite: one.suite,
                  Agent: one.agent,
                  Made: <When time={one.createdAt} />,
                  By: one.createdBy.name,
                  'Cost, with judges': `$${one.costUsd}`,
                }}
              />
            </div>
            <Comparison {...one} />
            <Cases {...one} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
