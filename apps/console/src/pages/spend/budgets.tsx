import type { Budget, BudgetUsers } from '@belay/messages';
import type { ReactNode } from 'react';
import { useGet, useMay, usePages } from '../../api/queries.ts';
import { at, isRefusal, send } from '../../api/request.ts';
import { Action } from '../../ui/dialog.tsx';
import { timeZone } from '../../ui/formats.ts';
import { Field, type Filled } from '../../ui/forms.tsx';
import { Card, Facts } from '../../ui/layout.tsx';
import { NameField } from '../../ui/name-fields.tsx';
import { Empty } from '../../ui/states.tsx';
import { type Columns, PagedTable } from '../../ui/table.tsx';
import { dollarsOf, numberOf } from '../../ui/typed.ts';
import { UserLink } from '../../ui/values.tsx';
import { periodOf, scopeOf, Used } from './used.tsx';

/** A count of an earlier period does not show here. The API then refuses the change. */
const hasCount = (budget: Budget): boolean => budget.spentTokens + budget.heldTokens > 0;

/** For a name that is taken, a digest that fits nothing: only a repeat of the same terms then passes. */
async function digestForNew(path: string): Promise<string | undefined> {
  try {
    await send('GET', path);
    return 'taken';
  } catch (error) {
    if (isRefusal(error, 404)) return undefined;
    throw error;
  }
}

async function save(budget: Budget | undefined, { word }: Filled): Promise<void> {
  const path = at`/v1/budgets/${budget?.name ?? word('name') ?? ''}`;
  const [dollars, tokens] = [word('usd'), word('tokens')];
  const { scope, period } =
    budget && hasCount(budget)
      ? budget
      : { scope: { agent: word('agent'), user: word('user') }, period: word('period') };
  const body = {
    usd: dollars && dollarsOf('Cap in dollars', dollars),
    tokens: tokens && numberOf('Cap in tokens', tokens),
    scope,
    period,
    timeZone: budget?.timeZone ?? timeZone,
    thresholds: budget?.thresholds,
    digest: budget?.digest ?? (await digestForNew(path)),
    force: Boolean(word('force')),
  };
  await send('PUT', path, { body }).catch((error: unknown) => {
    if (!isRefusal(error, 409)) throw error;
    throw new Error(
      budget
        ? 'Nothing was saved. Somebody has changed or deleted this budget since you opened it. Go back, and edit it as it is now.'
        : 'Name: A budget has it already. Choose another, or edit that one.',
    );
  });
}

function Coverage({ budget }: { budget?: Budget }): ReactNode {
  if (budget && hasCount(budget))
    return (
      <>
        <Facts of={{ Scope: scopeOf(budget), Period: `${budget.period} (${budget.timeZone})` }} />
        <small>It has counted spend, so these stay. For others, make a new budget.</small>
      </>
    );
  return (
    <>
      <Field
        label="Period"
        name="period"
        options={['day', 'month', 'total']}
        hint={`Days and months begin in ${budget?.timeZone ?? timeZone}.`}
        defaultValue={budget?.period}
      />
      <NameField kind="agent" label="Agent" name="agent" initial={budget?.scope.agent} />
      <Field
        label="User"
        name="user"
        hint="Empty for all together, or * for each alone."
        defaultValue={budget?.scope.user}
      />
    </>
  );
}

function BudgetForm({ budget }: { budget?: Budget }): ReactNode {
  return (
    <Action
      label={budget ? 'Edit' : 'New budget'}
      title={budget?.name ?? 'New budget'}
      submit="Save"
      act={(filled) => save(budget, filled)}
    >
      {!budget && <Field label="Name" name="name" required />}
      <Field label="Cap in dollars" name="usd" inputMode="decimal" defaultValue={budget?.usd} />
      <Field
        label="Cap in tokens"
        name="tokens"
        inputMode="numeric"
        defaultValue={budget?.tokens}
      />
      <Coverage budget={budget} />
    </Action>
  );
}

/** Of a budget for each user: the user who is nearest to the cap. */
function Fullest({ budget }: { budget: Budget }): ReactNode {
  const path = at`/v1/budgets/${budget.name}/users`;
  const { data } = useGet<BudgetUsers>(path, { limit: 1 }, { everyMs: 15_000 });
  const [fullest] = data?.items ?? [];
  if (!fullest) return data && <span className="quiet">No user has spent yet</span>;
  return (
    <>
      <p className="line">
        Fullest: <UserLink name={fullest.user} />
      </p>
      <Used budget={{ ...budget, ...fullest }} />
    </>
  );
}

const COLUMNS: Columns<Budget> = {
  Budget: ({ name }) => (
    <a className="main" href={at`#/spend/${name}`}>
      {name}
    </a>
  ),
  Scope: scopeOf,
  Period: periodOf,
  '~Used': (budget) =>
    budget.scope.user === '*' ? <Fullest budget={budget} /> : <Used budget={budget} />,
};

const changes = (budget: Budget): ReactNode => (
  <div className="row">
    <BudgetForm budget={budget} />
    <Action
      label="Delete"
      title={`Delete ${budget.name}?`}
      tone="danger"
      act={() => send('DELETE', at`/v1/budgets/${budget.name}`)}
    >
      <p>Its cap stops holding at once.</p>
    </Action>
  </div>
);

export function Budgets(): ReactNode {
  const pages = usePages<Budget>('/v1/budgets');
  const isAdmin = useMay();
  return (
    <Card title="Budgets" actions={isAdmin && <BudgetForm />}>
      <PagedTable
        label="Budgets"
        pages={pages}
        keyOf={({ name }) => name}
        columns={isAdmin ? { ...COLUMNS, '>Actions': changes } : COLUMNS}
        empty={
          <Empty title="No budget is set">
            A budget refuses a model call that could pass its cap.
          </Empty>
        }
      />
    </Card>
  );
}
