import type { DeadLetter } from '@belay/messages';
import type { ReactNode } from 'react';
import { usePages } from '../api/queries.ts';
import { at, post, send } from '../api/request.ts';
import { Action } from '../ui/dialog.tsx';
import { counted } from '../ui/formats.ts';
import { Page } from '../ui/layout.tsx';
import { Empty } from '../ui/states.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Value, When } from '../ui/values.tsx';

function Actions({ id, topic }: DeadLetter): ReactNode {
  const path = at`/v1/dead-letters/${id}`;
  return (
    <div className="row">
      <Action label="Replay" title="Replay this message?" act={() => post(`${path}/replay`)}>
        <p>It goes to {topic} again. If it still cannot be read, it comes back here.</p>
      </Action>
      <Action
        label="Delete"
        title="Delete this message?"
        tone="danger"
        act={() => send('DELETE', path)}
      />
    </div>
  );
}

export function DeadLettersPage(): ReactNode {
  return (
    <Page title="Dead letters">
      <div className="card">
        <PagedTable
          label="Dead letters"
          pages={usePages<DeadLetter>('/v1/dead-letters')}
          keyOf={({ id }) => id}
          empty={
            <Empty title="No dead letters">A message that no service can read is kept here.</Empty>
          }
          columns={{
            When: (letter) => <When time={letter.at} />,
            Topic: ({ topic, origin }) => <span title={origin}>{topic}</span>,
            '~Why': ({ reason, bytes, preview }) => (
              <>
                <Value of={reason} />
                <details>
                  <summary>{counted(bytes, 'byte')}</summary>
                  <div className="mono">
                    <Value of={preview} />
                  </div>
                </details>
              </>
            ),
            '>Actions': (letter) => <Actions {...letter} />,
          }}
        />
      </div>
    </Page>
  );
}
