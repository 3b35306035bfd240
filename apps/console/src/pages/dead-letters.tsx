import type { DeadLetter, WholeDeadLetter } from '@belay/messages';
import { type ReactNode, useState } from 'react';
import { useGet, usePages } from '../api/queries.ts';
import { at, post, saveFile, send } from '../api/request.ts';
import { Action } from '../ui/dialog.tsx';
import { counted } from '../ui/formats.ts';
import { Page } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Value, When } from '../ui/values.tsx';

const bytesOf = ({ base64 }: WholeDeadLetter): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));

function Content({ id, bytes }: DeadLetter): ReactNode {
  const [isWanted, setWanted] = useState(false);
  const whole = useGet<WholeDeadLetter>(
    at`/v1/dead-letters/${id}`,
    {},
    { everyMs: false, isWanted },
  );
  return (
    <details onToggle={() => setWanted(true)}>
      <summary>{counted(bytes, 'byte')}</summary>
      {isWanted && (
        <Loaded query={whole}>
          {(letter) => (
            <>
              <div className="mono">
                <Value of={new TextDecoder().decode(bytesOf(letter))} />
              </div>
              <button onClick={() => saveFile(id, new Blob([bytesOf(letter)]))}>Download</button>
            </>
          )}
        </Loaded>
      )}
    </details>
  );
}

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
            '~Why': (letter) => (
              <>
                <div className="mono text quiet">{letter.id}</div>
                <Value of={letter.reason} />
                <Content {...letter} />
              </>
            ),
            '>Actions': (letter) => <Actions {...letter} />,
          }}
        />
      </div>
    </Page>
  );
}
