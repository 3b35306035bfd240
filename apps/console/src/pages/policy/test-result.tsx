import type { PolicyTest } from '@belay/messages';
import { type ReactNode, useState } from 'react';
import { count, counted, visible } from '../../ui/formats.ts';
import { Card } from '../../ui/layout.tsx';
import { Table } from '../../ui/table.tsx';
import { Badge, RunLink, When } from '../../ui/values.tsx';

const SHOWN_CHANGES = 50;

export function summaryOf({ runs, calls, isPartial, totals }: PolicyTest): string {
  const changed = totals.reduce((sum, total) => sum + total.calls, 0);
  const scope = `${counted(calls, 'call')} in ${isPartial ? 'the newest ' : ''}${counted(runs, 'run')}`;
  return `Of ${scope}, it would have treated ${count(changed)} differently.`;
}

const Shift = ({ was, would }: { was: string; would: string }): ReactNode => (
  <>
    <Badge of={was} /> → <Badge of={would} />
  </>
);

export function TestResult(result: PolicyTest): ReactNode {
  const { totals, changes } = result;
  const [limit, setLimit] = useState(SHOWN_CHANGES);
  const faulty = changes.find(({ fault }) => fault);
  return (
    <Card title="On past calls">
      <div className="stack padded" role="status">
        <strong>{summaryOf(result)}</strong>
        {totals.map((total, i) => (
          <p key={i} className="text">
            {counted(total.calls, 'call')} of <span className="mono">{total.tool}</span>:{' '}
            <Shift {...total} />
          </p>
        ))}
        {faulty && (
          <div className="notice warn">
            A rule could not be evaluated for a call of {faulty.tool}, which denies it:{' '}
            {faulty.fault}
          </div>
        )}
      </div>
      <Table
        label="Calls that it would have treated differently"
        items={changes.slice(0, limit)}
        keyOf={(change) => changes.indexOf(change)}
        columns={{
          When: ({ at }) => <When time={at} />,
          Run: ({ runId }) => <RunLink id={runId} />,
          '~Call': ({ tool, arguments: args }) => (
            <span className="mono">{visible(`${tool} ${JSON.stringify(args).slice(0, 200)}`)}</span>
          ),
          Change: (change) => <Shift {...change} />,
          Rule: ({ rules }) => <span title={rules.join('; ')}>{rules.join('; ')}</span>,
        }}
      />
      {changes.length > limit && (
        <footer className="more">
          <button onClick={() => setLimit(limit * 2)}>Show more</button>
        </footer>
      )}
    </Card>
  );
}
