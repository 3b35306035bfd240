import type { ListedRun } from '@belay/messages';
import type { ReactNode } from 'react';
import { usePages } from '../../api/queries.ts';
import { setQuery, useAddressQuery } from '../../ui/address.ts';
import { moment } from '../../ui/formats.ts';
import { Filter, Page } from '../../ui/layout.tsx';
import { useNames } from '../../ui/name-fields.tsx';
import { startOf } from '../../ui/periods.tsx';
import { Empty } from '../../ui/states.tsx';
import { Paged } from '../../ui/table.tsx';
import { noRuns, RunsTable } from './runs-table.tsx';

const STATUSES = ['running', 'waiting', 'completed', 'failed', 'cancelled'];

/** Other pages link with these. */
const CHIPS = {
  errorCode: 'Cause',
  threadId: 'Thread',
  parentRunId: 'Parent',
  agentVersion: 'Version',
  from: 'From',
  to: 'To',
};

/** A search looks through every run. */
const SEARCH_EVERY_MS = 30_000;

export function RunsPage(): ReactNode {
  const { since, until, ...filter } = useAddressQuery();
  const query = {
    ...filter,
    from: startOf(since) ?? filter.from,
    to: startOf(until, 1) ?? filter.to,
  };
  const pages = usePages<ListedRun>('/v1/runs', query, filter.search ? SEARCH_EVERY_MS : undefined);
  const isFiltered = Object.values(query).some(Boolean);
  return (
    <Page title="Runs">
      <div className="row filters">
        <Filter label="Search" name="search" />
        <Filter label="Status" name="status" options={STATUSES} />
        <Filter label="Agent" name="agent" options={useNames('agent') ?? []} />
        <Filter label="User" name="user" />
        <Filter label="Label, as name:value" name="label" />
        <Filter label="From" name="since" type="date" />
        <Filter label="To" name="until" type="date" />
        {Object.entries(CHIPS).map(([name, label]) => {
          const value = filter[name];
          if (!value) return null;
          const isTime = (name === 'from' || name === 'to') && Date.parse(value) > 0;
          return (
            <button
              key={name}
              className="chip"
              title="Remove this filter"
              onClick={() => setQuery({ [name]: undefined })}
            >
              {label}: {isTime ? moment(value) : value} ✕
            </button>
          );
        })}
      </div>
      <div className="card">
        <Paged
          pages={pages}
          empty={
            isFiltered ? (
              <Empty title="No run matches">
                <a href="#/runs">Clear the filters</a>
              </Empty>
            ) : (
              noRuns('No runs yet')
            )
          }
        >
          {(items) => <RunsTable label="Runs" items={items} />}
        </Paged>
      </div>
    </Page>
  );
}
