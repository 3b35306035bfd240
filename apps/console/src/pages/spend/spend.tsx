import type { Spend } from '@belay/messages';
import type { ReactNode } from 'react';
import { usePages } from '../../api/queries.ts';
import { download, searchOf } from '../../api/request.ts';
import { useAddressQuery } from '../../ui/address.ts';
import { Meter } from '../../ui/charts.tsx';
import { count, momentWithYear, timeZone } from '../../ui/formats.ts';
import { Button } from '../../ui/forms.tsx';
import { Card, Facts, Filter, Page, Tabs } from '../../ui/layout.tsx';
import { nameOfPeriod, PeriodTabs, usePeriod } from '../../ui/periods.tsx';
import { Empty } from '../../ui/states.tsx';
import { PagedTable } from '../../ui/table.tsx';
import { Usd, UserLink } from '../../ui/values.tsx';
import { Budgets } from './budgets.tsx';
import { SpendChart, useSpend } from './chart.tsx';

function Breakdown({ totalUsd }: { totalUsd: number }): ReactNode {
  const period = usePeriod();
  const { by = 'agent', label } = useAddressQuery();
  const query = { ...period, timeZone, groupBy: label ? `label:${label}` : by, order: 'cost' };
  const pages = usePages<Spend>('/v1/spend', query, 15_000);
  // A run that began before the period may have spent in it.
  const runsOf = (key: string): string =>
    `#/runs${searchOf({ to: period.to, ...(label ? { label: `${label}:${key}` } : { [by]: key }) })}`;
  const actions = (
    <>
      <Tabs
        label="Group by"
        name="by"
        options={{ '': 'Agent', model: 'Model', user: 'User' }}
        clears={['label']}
      />
      <Filter label="A label's name" name="label" />
      <Button
        label="Download CSV"
        act={() =>
          download(`spend_by_${label ?? by}_${nameOfPeriod(period)}.csv`, '/v1/spend', {
            ...query,
            format: 'csv',
          })
        }
      />
    </>
  );
  return (
    <Card title="Where it went" actions={actions}>
      <PagedTable
        label="Spend"
        pages={pages}
        keyOf={({ key }) => JSON.stringify(key)}
        empty={<Empty title="Nothing was spent in this period" />}
        columns={{
          Name: ({ key }) =>
            key === null ? (
              <span className="quiet">none</span>
            ) : by === 'model' && !label ? (
              key
            ) : by === 'user' && !label ? (
              <UserLink name={key} isMain />
            ) : (
              <a className="main" href={runsOf(key)}>
                {key}
              </a>
            ),
          '~Share': ({ costUsd }) => <Meter value={Number(costUsd)} of={totalUsd} />,
          '>Tokens in': ({ inputTokens }) => count(inputTokens),
          '>Tokens out': ({ outputTokens }) => count(outputTokens),
          '>Cost': ({ costUsd }) => <Usd amount={costUsd} />,
        }}
      />
    </Card>
  );
}

export function SpendPage(): ReactNode {
  const period = usePeriod();
  const total = useSpend().data?.total;
  const actions = (
    <>
      <Filter label="From" name="since" type="date" />
      <Filter label="To" name="until" type="date" />
      <PeriodTabs />
    </>
  );
  return (
    <Page title="Spend" actions={actions}>
      {total && (
        <div className="card padded">
          <Facts
            of={{
              Period: `${momentWithYear(period.from)} to ${momentWithYear(period.to)} (${timeZone})`,
              Total: (
                <strong>
                  <Usd amount={total.costUsd} />
                </strong>
              ),
              'On repairs': <Usd amount={total.repairUsd} />,
              'On failed attempts': <Usd amount={total.failedUsd} />,
              Estimated: <Usd amount={total.estimatedUsd} />,
              'Tokens with no price': total.unpricedTokens > 0 && count(total.unpricedTokens),
            }}
          />
        </div>
      )}
      <SpendChart />
      <Breakdown totalUsd={Number(total?.costUsd ?? 0)} />
      <Budgets />
    </Page>
  );
}
