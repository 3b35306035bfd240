import type { ModelHealth, Page, ServedTool } from '@belay/messages';
import type { ReactNode } from 'react';
import { useGet, useReadsTenant } from '../../api/queries.ts';
import { count } from '../../ui/formats.ts';
import { Card } from '../../ui/layout.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Table } from '../../ui/table.tsx';
import { Badge, When } from '../../ui/values.tsx';

/** Belay notes an open claim every 10 s. */
const PRESENT_MS = 30_000;

export const useModels = (): ReturnType<typeof useGet<Page<ModelHealth>>> => useGet('/v1/models');

export function Models(): ReactNode {
  return (
    <Card title="Models">
      <Loaded query={useModels()}>
        {({ items }) => (
          <Table
            label="Models"
            items={items}
            keyOf={({ name }) => name}
            empty={<Empty title="belay.yaml declares no model" />}
            columns={{
              Model: ({ name }) => name,
              Status: ({ status }) => <Badge of={status} />,
              '~Last failure': ({ lastFailure: last }) =>
                last && (
                  <span className="quiet" title={last.detail}>
                    <When time={last.at} />, {last.detail}
                  </span>
                ),
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}

const presentAt = (now: number, { workers }: ServedTool): string[] =>
  workers.filter(({ seenAt }) => now - Date.parse(seenAt) < PRESENT_MS).map(({ name }) => name);

/** The tools whose calls wait, and which no worker has asked for lately. */
export function useUnserved(isWanted: boolean): string[] {
  const mayRead = useReadsTenant();
  const served = useGet<Page<ServedTool>>('/v1/workers', {}, { isWanted: isWanted && mayRead });
  return (served.data?.items ?? [])
    .filter((one) => one.queued > 0 && presentAt(served.dataUpdatedAt, one).length === 0)
    .map(({ tool }) => tool);
}

/** A worker that has not asked lately may only be busy, so it is still named. */
const LastAsked = ({ workers: [last] }: ServedTool): ReactNode =>
  last ? (
    <span className="quiet">
      {last.name} last asked <When time={last.seenAt} />
    </span>
  ) : (
    <Badge of="unserved" />
  );

export function Workers(): ReactNode {
  const served = useGet<Page<ServedTool>>('/v1/workers');
  const present = (one: ServedTool): string[] => presentAt(served.dataUpdatedAt, one);
  return (
    <Card title="Workers">
      <Loaded query={served}>
        {({ items }) => (
          <Table
            label="Workers"
            items={items}
            keyOf={({ tool }) => tool}
            empty={<Empty title="No worker has asked for calls today" />}
            columns={{
              Tool: ({ tool }) => <span className="mono">{tool}</span>,
              '~Served by': (one) => present(one).join(', ') || <LastAsked {...one} />,
              '>Queued': ({ queued }) => count(queued),
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}
