import type { Approval, ListedRun, Page as ListPage, RunCounts, SpendPage } from '@belay/messages';
import type { ReactNode } from 'react';
import { useGet } from '../../api/queries.ts';
import { searchOf } from '../../api/request.ts';
import { usePendingCount } from '../../shell/navigation.tsx';
import { useAddressQuery } from '../../ui/address.ts';
import { BarList } from '../../ui/charts.tsx';
import { count, counted, moment, percent, usd, words } from '../../ui/formats.ts';
import { Card, Page } from '../../ui/layout.tsx';
import { PeriodTabs, usePeriod } from '../../ui/periods.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { InboxItems } from '../approvals/inbox.tsx';
import { noRuns, RunsTable } from '../runs/runs-table.tsx';
import { SpendChart, useSpend } from '../spend/chart.tsx';
import { Models, Workers } from './health.tsx';
import { Pauses, PauseSwitch } from './pauses.tsx';
import { WaysIn } from './ways-in.tsx';

function Tile({
  label,
  figure,
  note,
  href,
}: Record<'label' | 'href', string> & { figure?: string; note?: string }): ReactNode {
  return (
    <a className="card tile" href={href}>
      <span className="quiet">{label}</span>
      <strong>{figure ?? '–'}</strong>
      <span className="quiet">{note}</span>
    </a>
  );
}

function Tiles({ counts, spend }: { counts?: RunCounts; spend?: SpendPage }): ReactNode {
  const period = usePeriod();
  const query = useAddressQuery();
  const pending = usePendingCount();
  const by = counts?.byStatus;
  const all = Object.values(by ?? {}).reduce((sum, one) => sum + one, 0);
  const total = spend?.total;
  return (
    <div className="tiles">
      <Tile
        label="Spend"
        figure={total && usd(total.costUsd)}
        note={total && counted(total.inputTokens + total.outputTokens, 'token')}
        href={`#/spend${searchOf(query)}`}
      />
      <Tile
        label="Runs"
        figure={by && count(all)}
        note={by && `${count(by.running)} running`}
        href={`#/runs${searchOf({ ...period })}`}
      />
      <Tile
        label="Failed"
        figure={by && count(by.failed)}
        note={by && `${percent(by.failed / (all || 1))} of runs`}
        href={`#/runs${searchOf({ status: 'failed', ...period })}`}
      />
      <Tile
        label="Approvals"
        figure={pending === undefined ? undefined : count(pending)}
        note="open now"
        href="#/approvals"
      />
    </div>
  );
}

function Waiting(): ReactNode {
  const pending = useGet<ListPage<Approval>>('/v1/approvals', { status: 'pending', limit: 4 });
  return (
    <Card title="Waits for a person" actions={<a href="#/runs?status=waiting">All waiting runs</a>}>
      <Loaded query={pending}>
        {({ items }) =>
          items[0] ? <InboxItems items={items} /> : <Empty title="No call waits for a decision" />
        }
      </Loaded>
    </Card>
  );
}

export function OverviewPage(): ReactNode {
  const period = usePeriod();
  const counts = useGet<RunCounts>('/v1/run-counts', { ...period });
  const spend = useSpend();
  const runs = useGet<ListPage<ListedRun>>('/v1/runs', { ...period, limit: 6 });
  const actions = (
    <>
      <span className="quiet">{`${moment(period.from)} to ${moment(period.to)}`}</span>
      <PeriodTabs />
      <PauseSwitch />
    </>
  );
  return (
    <Page title="Overview" actions={actions}>
      <Pauses />
      <WaysIn />
      <Tiles counts={counts.data} spend={spend.data} />
      <div className="split">
        <div className="stack">
          <SpendChart />
          <Card title="Newest runs" actions={<a href="#/runs">All runs</a>}>
            <Loaded query={runs}>
              {({ items }) => (
                <RunsTable
                  label="Newest runs"
                  items={items}
                  isBrief
                  empty={noRuns('No runs in this period')}
                />
              )}
            </Loaded>
          </Card>
        </div>
        <div className="stack">
          <Waiting />
          <Card title="Failures by cause">
            <Loaded query={counts}>
              {({ byErrorCode }) => {
                const points = Object.entries(byErrorCode)
                  .filter(([, value]) => value > 0)
                  .map(([errorCode, value]) => ({
                    label: words(errorCode),
                    value,
                    href: `#/runs${searchOf({ errorCode, ...period })}`,
                  }))
                  .sort((a, b) => b.value - a.value);
                return points[0] ? (
                  <BarList label="Causes" points={points} format={count} />
                ) : (
                  <Empty title="No run has failed" />
                );
              }}
            </Loaded>
          </Card>
          <Models />
          <Workers />
        </div>
      </div>
    </Page>
  );
}
