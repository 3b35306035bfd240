import type { Batch, BatchResult, Page as ListPage } from '@belay/messages';
import type { ReactNode } from 'react';
import { useGet, useMay, usePages } from '../api/queries.ts';
import { at, post, readAll, saveFile, searchOf } from '../api/request.ts';
import { Meter } from '../ui/charts.tsx';
import { Action } from '../ui/dialog.tsx';
import { asText, between, count, counted, usd, visible } from '../ui/formats.ts';
import { Button, Field, type Filled } from '../ui/forms.tsx';
import { Card, Facts, Page } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { PagedTable } from '../ui/table.tsx';
import { dollarsOf, numberOf } from '../ui/typed.ts';
import { Badge, Cost, RunLink, UserLink, When } from '../ui/values.tsx';

function Progress({ total, received, counts }: Batch): ReactNode {
  const { completed, failed, cancelled = 0, waiting = 0, open } = counts;
  const parts = Object.entries({ failed, cancelled, open: open - waiting, waiting })
    .filter(([, number]) => number > 0)
    .map(([state, number]) => `, ${count(number)} ${state}`);
  return (
    <div>
      <Meter value={completed} of={total} tone="good" />
      <small className="text">
        {received < total
          ? `${count(received)} of ${counted(total, 'input')} received`
          : `${count(completed)} of ${count(total)} completed${parts.join('')}`}
      </small>
    </div>
  );
}

export function BatchesPage(): ReactNode {
  return (
    <Page title="Batches">
      <div className="card">
        <PagedTable
          label="Batches"
          pages={usePages<Batch>('/v1/batches')}
          keyOf={({ id }) => id}
          empty={
            <Empty title="No batches">
              Run an agent on many inputs with <code>belay batch</code>.
            </Empty>
          }
          columns={{
            Batch: ({ id }) => (
              <a className="main" href={at`#/batches/${id}`} title={id}>
                {id}
              </a>
            ),
            Status: ({ status }) => <Badge of={status} />,
            Agent: ({ agent }) => agent,
            '~Progress': (batch) => <Progress {...batch} />,
            Started: ({ createdAt }) => <When time={createdAt} />,
            '>Cost': ({ usage }) => <Cost usage={usage} />,
          }}
        />
      </div>
    </Page>
  );
}

function Actions({ id, status, counts, budget, endedAt }: Batch): ReactNode {
  const path = at`/v1/batches/${id}`;
  const mayDrive = useMay('developer', 'caller');
  async function saveResults(): Promise<void> {
    const { items } = await readAll<ListPage<BatchResult>>(`${path}/results`);
    saveFile(`${id}.jsonl`, new Blob(items.map((result) => `${JSON.stringify(result)}\n`)));
  }
  function retry({ word }: Filled): Promise<unknown> {
    const [dollars, tokens] = [word('usd'), word('tokens')];
    const cap = {
      usd: dollars && dollarsOf('Cap in dollars', dollars),
      tokens: tokens && numberOf('Cap in tokens', tokens),
    };
    return post(`${path}/retry`, { budget: budget && cap });
  }
  async function cancel(): Promise<void> {
    if ((await post<Batch>(`${path}/cancel`)).status === 'ended')
      throw new Error('Nothing was cancelled. The batch had already ended.');
  }
  return (
    <>
      <Button label="Download results" act={saveResults} />
      {mayDrive && counts.failed > 0 && status !== 'cancelled' && (
        <Action label="Retry" title="Try the failed inputs again?" tone="primary" act={retry}>
          <p>No finished call is made again. An input that could repeat an effect stays failed.</p>
          {budget?.usd !== undefined && (
            <Field label="Cap in dollars" name="usd" required defaultValue={budget.usd} />
          )}
          {budget?.tokens !== undefined && (
            <Field label="Cap in tokens" name="tokens" required defaultValue={budget.tokens} />
          )}
        </Action>
      )}
      {mayDrive && !endedAt && status !== 'cancelled' && (
        <Action label="Cancel batch" title="Cancel this batch?" tone="danger" act={cancel}>
          <p>
            Its open runs are cancelled, and no more start. What their calls have done stays done.
          </p>
        </Action>
      )}
    </>
  );
}

function Outcome({
  status,
  output,
  error,
  notRetried,
  waitingFor,
  unknownCalls,
}: BatchResult): ReactNode {
  if (status === 'completed') return visible(asText(output).slice(0, 300));
  const notes = [
    error?.message,
    notRetried && `Not retried: ${notRetried}`,
    ...(unknownCalls ?? []).map(({ tool }) => `${tool} may have taken effect.`),
    status === 'waiting' && `It waits for: ${waitingFor.map(({ kind }) => kind).join(', ')}.`,
  ];
  return <div className="text">{visible(notes.filter(Boolean).join(' '))}</div>;
}

export function BatchPage({ id }: { id: string }): ReactNode {
  const query = useGet<Batch>(at`/v1/batches/${id}`);
  const results = usePages<BatchResult>(at`/v1/batches/${id}/results`);
  const { data } = query;
  const failed = `#/runs${searchOf({ label: `belay.batch:${id}`, status: 'failed' })}`;
  return (
    <Page
      title={id}
      under={['Batches', '#/batches']}
      badge={data && <Badge of={data.status} />}
      actions={data && <Actions {...data} />}
    >
      <Loaded query={query}>
        {(batch) => {
          const { agent, budget, user, createdAt, endedAt } = batch;
          const caps = [
            budget?.usd && usd(budget.usd),
            budget?.tokens !== undefined && counted(budget.tokens, 'token'),
          ];
          return (
            <>
              <div className="card padded stack">
                <Facts
                  of={{
                    Agent: <a href={at`#/agents/${agent}`}>{agent}</a>,
                    Started: <When time={createdAt} />,
                    By: batch.createdBy.name,
                    Took: endedAt && between(createdAt, endedAt),
                    [endedAt ? 'Cost' : 'Cost of runs that have ended or wait']: (
                      <Cost usage={batch.usage} />
                    ),
                    Cap: caps.filter(Boolean).join(', '),
                    'At once': count(batch.concurrency),
                    User: user && <UserLink name={user} />,
                  }}
                />
                <Progress {...batch} />
              </div>
              <Card
                title="Results"
                actions={batch.counts.failed > 0 && <a href={failed}>Its failed runs</a>}
              >
                <PagedTable
                  label="Results"
                  pages={results}
                  keyOf={({ index }) => index}
                  empty={<Empty title="No input has a result yet" />}
                  columns={{
                    Index: ({ index }) => String(index),
                    Status: ({ status }) => <Badge of={status} />,
                    Run: ({ runId }) => runId && <RunLink id={runId} isMain />,
                    '~Outcome': (result) => <Outcome {...result} />,
                    '>Cost': ({ status, usage }) => status !== 'running' && <Cost usage={usage} />,
                  }}
                />
              </Card>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
