import type { Budget, BudgetUsers, ListedRun } from '@belay/messages';
import type { ReactNode } from 'react';
import { itemsOf, useGet, usePages } from '../../api/queries.ts';
import { at } from '../../api/request.ts';
import { Card, Facts, Page } from '../../ui/layout.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Paged, Table } from '../../ui/table.tsx';
import { RunLink, Usd, UserLink, When } from '../../ui/values.tsx';
import { periodOf, scopeOf, Used } from './used.tsx';

function Users({ budget }: { budget: Budget }): ReactNode {
  const path = at`/v1/budgets/${budget.name}/users`;
  return (
    <Card title="Fullest users">
      <Loaded query={useGet<BudgetUsers>(path, { limit: 50 }, { everyMs: 15_000 })}>
        {({ items, isPartial }) => (
          <>
            <Table
              label="Fullest users"
              items={items}
              keyOf={({ user }) => user}
              empty={<Empty title="No user has spent yet" />}
              columns={{
                User: ({ user }) => <UserLink name={user} isMain />,
                '~Used': (one) => <Used budget={{ ...budget, ...one }} />,
              }}
            />
            {isPartial && (
              <footer className="more quiet">Among the 1,000 users who spent most.</footer>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** A call is refused when its worst case does not fit, which may be well before a meter is full. */
function Refusals({ name }: { name: string }): ReactNode {
  const pages = usePages<ListedRun>(
    '/v1/runs',
    { errorCode: 'budget_exceeded', limit: 200 },
    15_000,
  );
  const own = itemsOf(pages).filter(({ error }) => error?.message.includes(`The budget "${name}"`));
  const none = (
    <Empty
      title={pages.hasNextPage ? 'None of the newest refusals is its own' : 'It has refused no run'}
    />
  );
  return (
    <Card title="Runs that it refused">
      <Paged pages={pages} empty={none}>
        {() => (
          <Table
            label="Runs that it refused"
            items={own}
            keyOf={({ id }) => id}
            empty={none}
            columns={{
              Run: ({ id }) => <RunLink id={id} isMain />,
              User: ({ user }) => user && <UserLink name={user} />,
              When: ({ endedAt }) => endedAt && <When time={endedAt} />,
              '~Why': ({ error }) => <div className="text">{error?.message}</div>,
            }}
          />
        )}
      </Paged>
    </Card>
  );
}

export function BudgetPage({ name }: { name: string }): ReactNode {
  return (
    <Page title={name} under={['Spend', '#/spend']}>
      <Loaded query={useGet<Budget>(at`/v1/budgets/${name}`)}>
        {(budget) => {
          const isOfEach = budget.scope.user === '*';
          return (
            <>
              <div className="card padded stack">
                <Facts
                  of={{
                    Scope: scopeOf(budget),
                    Period: periodOf(budget),
                    'All users together': isOfEach && <Usd amount={budget.spentUsd} />,
                  }}
                />
                {!isOfEach && <Used budget={budget} />}
              </div>
              {isOfEach && <Users budget={budget} />}
              <Refusals name={name} />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
