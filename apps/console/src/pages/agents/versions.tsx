import type { AgentDiff, ListedVersion } from '@belay/messages';
import type { ReactNode } from 'react';
import { itemsOf, useGet, useMay, usePages } from '../../api/queries.ts';
import { at, send } from '../../api/request.ts';
import { setQuery, useAddressQuery } from '../../ui/address.ts';
import { Action } from '../../ui/dialog.tsx';
import { Card } from '../../ui/layout.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { PagedTable } from '../../ui/table.tsx';
import { Badge, Changes, When } from '../../ui/values.tsx';

function Diff({ name, versions }: { name: string; versions: number[] }): ReactNode {
  const { to = String(versions[0]), from = String(Math.max(1, Number(to) - 1)) } =
    useAddressQuery();
  const diff = useGet<AgentDiff>(at`/v1/agents/${name}/diff`, { from, to }, { everyMs: false });
  const choices = Object.entries({ from, to }).map(([side, value]) => (
    <select
      key={side}
      aria-label={`Compare ${side}`}
      value={value}
      onChange={({ target }) => setQuery({ from, to, [side]: target.value })}
    >
      {[...new Set([...versions, Number(value)])].map((version) => (
        <option key={version} value={version}>{`${side} v${version}`}</option>
      ))}
    </select>
  ));
  return (
    <Card title="Changes" actions={choices}>
      <Loaded query={diff}>
        {({ changes }) => (
          <div className="padded">
            <Changes of={changes} />
          </div>
        )}
      </Loaded>
    </Card>
  );
}

export function Versions({ name }: { name: string }): ReactNode {
  const pages = usePages<ListedVersion>(at`/v1/agents/${name}/versions`);
  const versions = itemsOf(pages).map(({ version }) => version);
  const mayRollOut = useMay('developer');
  const makeLive = ({ version, isDraft }: ListedVersion): ReactNode => (
    <Action
      label="Make live"
      title={`Make v${version} live?`}
      act={() => send('PUT', at`/v1/agents/${name}/rollout`, { body: { version } })}
    >
      {isDraft && <p>It is a draft: a program has run it, and it was never live.</p>}
      <p>It takes all new runs. Open runs keep their version.</p>
    </Action>
  );
  return (
    <div className="halves">
      <Card title="Versions">
        <PagedTable
          label="Versions"
          pages={pages}
          keyOf={({ version }) => version}
          columns={{
            Version: ({ version }) => (
              <a href={at`#/agents/${name}?version=${version}`}>v{version}</a>
            ),
            Saved: ({ savedAt }) => <When time={savedAt} />,
            '~By': ({ savedBy }) => savedBy.name,
            '>New runs': (one) => (
              <div className="row">
                {one.isDraft && <Badge of="draft" />}
                {one.percent > 0 && <Badge of={one.percent === 100 ? 'live' : `${one.percent}%`} />}
                {one.percent < 100 && mayRollOut && makeLive(one)}
              </div>
            ),
          }}
        />
      </Card>
      {versions.length > 1 ? (
        <Diff {...{ name, versions }} />
      ) : (
        pages.data && (
          <Empty title="There is only one version">A second is compared with it here.</Empty>
        )
      )}
    </div>
  );
}
