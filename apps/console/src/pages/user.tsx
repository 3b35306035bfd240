import type { Budget, ListedRun, Page as ListPage, RunErasure } from '@belay/messages';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useGet, useMay, useReadsTenant } from '../api/queries.ts';
import { at, post, readAll, searchOf, send } from '../api/request.ts';
import { useAddressQuery } from '../ui/address.ts';
import { Action } from '../ui/dialog.tsx';
import { counted, visible } from '../ui/formats.ts';
import { Check } from '../ui/forms.tsx';
import { Card, Facts, Page } from '../ui/layout.tsx';
import { announce } from '../ui/notices.tsx';
import { PeriodTabs } from '../ui/periods.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { Cost } from '../ui/values.tsx';
import { RunsTable } from './runs/runs-table.tsx';
import { SpendChart, useSpend } from './spend/chart.tsx';
import { periodOf, scopeOf, Used } from './spend/used.tsx';
import { ThreadsTable } from './threads.tsx';

/** The budgets that count this user alone, each with the user's own amounts. */
async function capsOf(user: string, signal: AbortSignal): Promise<Budget[]> {
  const { items } = await readAll<ListPage<Budget>>('/v1/budgets', {}, signal);
  const own = items.filter(({ scope }) => scope.user === '*' || scope.user === user);
  return Promise.all(
    own.map(async (budget) =>
      budget.scope.user === '*'
        ? send<Budget>('GET', at`/v1/budgets/${budget.name}`, { query: { user }, signal })
        : budget,
    ),
  );
}

function Money({ user }: { user: string }): ReactNode {
  const total = useSpend(user).data?.total;
  const caps = useQuery({
    queryKey: ['caps', user],
    queryFn: ({ signal }) => capsOf(user, signal),
    refetchInterval: 15_000,
  });
  return (
    <div className="stack">
      <Card title="Spend" actions={<PeriodTabs />}>
        <div className="padded">
          <Facts
            of={{
              Total: total && <Cost usage={total} />,
              Used: total && counted(total.inputTokens + total.outputTokens, 'token'),
            }}
          />
        </div>
      </Card>
      <SpendChart user={user} />
      <Card title="Caps">
        <Loaded query={caps}>
          {(items) => (
            <Table
              label="Caps"
              items={items}
              keyOf={({ name }) => name}
              empty={<Empty title="No budget counts this user alone" />}
              columns={{
                Budget: (budget) => (
                  <>
                    <a className="main" href={at`#/spend/${budget.name}`}>
                      {budget.name}
                    </a>
                    <div className="quiet line">{scopeOf(budget)}</div>
                    <div className="quiet line">{periodOf(budget)}</div>
                  </>
                ),
                '~Used': (budget) => <Used budget={budget} />,
              }}
            />
          )}
        </Loaded>
      </Card>
    </div>
  );
}

async function erase(user: string): Promise<void> {
  const runs: RunErasure[] = [];
  for (let after: string | null | undefined; after !== null;) {
    const page: ListPage<RunErasure> = await post('/v1/erasures', { user, after });
    runs.push(...page.items);
    after = page.next;
  }
  const text = `Erasure has begun for ${visible(user)}, with ${counted(runs.length, 'run')}. An open run goes once it has ended.`;
  announce({ text });
}

function User({ name }: { name: string }): ReactNode {
  const runs = useGet<ListPage<ListedRun>>('/v1/runs', { user: name, limit: 10 });
  const actions = useMay() && (
    <Action
      label="Erase"
      title={`Erase ${visible(name)}?`}
      tone="danger"
      submit="Erase for good"
      act={() => erase(name)}
    >
      <p>
        Their runs, the threads of those runs and their memories are erased. What they spent stays,
        without their name.
      </p>
      <Check label="I know that this cannot be undone" required />
    </Action>
  );
  return (
    <Page title={visible(name)} badge={<span className="badge">user</span>} actions={actions}>
      <div className="halves">
        <div className="stack">
          <Card title="Threads">
            <ThreadsTable user={name} />
          </Card>
          <Card
            title="Newest runs"
            actions={<a href={`#/runs${searchOf({ user: name })}`}>All their runs</a>}
          >
            <Loaded query={runs}>
              {({ items }) => (
                <RunsTable
                  label="Newest runs"
                  items={items}
                  isBrief
                  empty={
                    <Empty title="No run is stored for this user">
                      A run with no user is not listed here, though it spends under its key's name.
                    </Empty>
                  }
                />
              )}
            </Loaded>
          </Card>
        </div>
        {useReadsTenant() && <Money user={name} />}
      </div>
    </Page>
  );
}

export function UserPage(): ReactNode {
  const { name } = useAddressQuery();
  if (name) return <User key={name} name={name} />;
  return (
    <Page title="User">
      <Empty title="This link names no user">Open one from a run, or from Spend.</Empty>
    </Page>
  );
}
