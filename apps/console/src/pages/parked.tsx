import type { ParkedRecord } from '@belay/messages';
import type { ReactNode } from 'react';
import { usePages } from '../api/queries.ts';
import { at, post } from '../api/request.ts';
import { Button } from '../ui/forms.tsx';
import { Page } from '../ui/layout.tsx';
import { announce } from '../ui/notices.tsx';
import { Empty } from '../ui/states.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Value, When } from '../ui/values.tsx';

async function retry({ id, recordId }: ParkedRecord): Promise<void> {
  await post(at`/v1/parked/${id}/retry`);
  announce({ text: `${recordId} is tried in a few seconds. It leaves the list if that works.` });
}

export function ParkedPage(): ReactNode {
  return (
    <Page title="Parked">
      <div className="card">
        <PagedTable
          label="Parked records"
          pages={usePages<ParkedRecord>('/v1/parked')}
          keyOf={({ id }) => id}
          empty={
            <Empty title="No record is parked">
              One that cannot be read or decided waits here, unchanged, while the others go on.
            </Empty>
          }
          columns={{
            Tenant: ({ tenant }) => tenant,
            '~Record': ({ kind, recordId, reason }) => (
              <>
                <div className="mono text quiet">{`${kind} ${recordId}`}</div>
                <Value of={reason} />
              </>
            ),
            Since: ({ since }) => <When time={since} />,
            'Next try': ({ retryAt }) => <When time={retryAt} />,
            '>Actions': (record) => <Button label="Try now" act={() => retry(record)} />,
          }}
        />
      </div>
    </Page>
  );
}
