import type { CountedLimit, LimitCount, Page } from '@belay/messages';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useGet } from '../../api/queries.ts';
import { at, send } from '../../api/request.ts';
import { useAddressQuery } from '../../ui/address.ts';
import { Fullness } from '../../ui/charts.tsx';
import { Card, Filter } from '../../ui/layout.tsx';
import { useNames } from '../../ui/name-fields.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Table } from '../../ui/table.tsx';
import { Badge } from '../../ui/values.tsx';

const AGENTS_AT_ONCE = 10;

type Row = CountedLimit & { agent: string };

async function limitsOf(
  agents: string[],
  per: string | undefined,
  signal: AbortSignal,
): Promise<Row[]> {
  const rows: Row[] = [];
  async function read(agent: string): Promise<Row[]> {
    const request = { query: { per }, signal };
    const { items } = await send<Page<CountedLimit>>(
      'GET',
      at`/v1/agents/${agent}/limits`,
      request,
    );
    return items.map((item) => ({ ...item, agent }));
  }
  for (let i = 0; i < agents.length; i += AGENTS_AT_ONCE)
    rows.push(...(await Promise.all(agents.slice(i, i + AGENTS_AT_ONCE).map(read))).flat());
  return rows;
}

function Count({
  counter,
  limit: { max, period, timeZone },
}: Row & { counter: string }): ReactNode {
  const query = useGet<LimitCount>(
    '/v1/limit-counts',
    { counter, period, timeZone },
    { everyMs: 15_000 },
  );
  return (
    <Loaded query={query}>
      {({ used, held, currentPeriod }) => (
        <>
          <Fullness share={max ? (Number(used) + Number(held)) / max : 1} />
          <small className="text">
            {used} of {max}
            {Number(held) > 0 && `, and ${held} held`}
            {currentPeriod && `, in ${currentPeriod} (${timeZone})`}
          </small>
        </>
      )}
    </Loaded>
  );
}

export function Limits(): ReactNode {
  const { per } = useAddressQuery();
  const agents = useNames('agent');
  const query = useQuery({
    queryKey: ['limits', agents, per],
    queryFn: ({ signal }) => limitsOf(agents ?? [], per, signal),
    enabled: Boolean(agents),
  });
  return (
    <Card title="Limits" actions={<Filter label="Count for a user or key" name="per" />}>
      <Loaded query={query}>
        {(rows) => (
          <Table
            label="Limits"
            items={rows}
            keyOf={(row) => rows.indexOf(row)}
            empty={<Empty title="No agent has a limit" />}
            columns={{
              Agent: ({ agent }) => <a href={at`#/agents/${agent}`}>{agent}</a>,
              Limit: ({ name }) => <div className="result text">{name}</div>,
              'When full': ({ limit }) => <Badge of={limit.action} />,
              '~Used': ({ counter, ...row }) =>
                counter ? (
                  <>
                    {row.limit.per && (
                      <div className="text">{`Where ${row.limit.per} is ${per}`}</div>
                    )}
                    <Count {...row} counter={counter} />
                  </>
                ) : (
                  <span className="quiet text">
                    Each {row.limit.per} has its own count. Give one above.
                  </span>
                ),
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}
