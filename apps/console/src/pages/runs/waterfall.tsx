import type { KnownEvent, Run, Trace } from '@belay/messages';
import { type ReactNode, useMemo, useState } from 'react';
import { useGet } from '../../api/queries.ts';
import { at, type Refusal } from '../../api/request.ts';
import { Meter } from '../../ui/charts.tsx';
import { between, count, usd } from '../../ui/formats.ts';
import { Card } from '../../ui/layout.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Fields, RunLink } from '../../ui/values.tsx';
import { storyOf } from './story.ts';

const SHOWN_SPANS = 300;
/** Spans trail their run. */
const SETTLED_AFTER_MS = 15_000;

type Span = Trace['spans'][number];

function inTreeOrder(spans: Span[]): [Span, depth: number][] {
  const children = new Map<string | null, Span[]>([
    [null, []],
    ...spans.map(({ spanId }): [string, Span[]] => [spanId, []]),
  ]);
  for (const span of spans) (children.get(span.parentSpanId) ?? children.get(null))?.push(span);
  const under = (parent: string | null, depth: number): [Span, number][] =>
    (children.get(parent) ?? []).flatMap(
      (span) => [[span, depth], ...under(span.spanId, depth + 1)] as [Span, number][],
    );
  return under(null, 0);
}

function toneOf({ name, attributes }: Span): string {
  if ('error.type' in attributes) return 'bad';
  if (/^(approval|outcome_unknown|wait) /.test(name)) return 'warn';
  if (name.startsWith('execute_')) return 'good';
  return name.startsWith('chat ') ? '' : 'faint';
}

function SpanRow({
  span,
  depth,
  first,
  last,
}: {
  span: Span;
  depth: number;
  first: number;
  last: number;
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { name, start, end, service, attributes } = span;
  const cost = attributes['belay.run.cost_usd'] ?? attributes['belay.cost_usd'];
  const error = attributes['error.type'];
  const child = attributes['belay.run.child_id'];
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span className="line" style={{ paddingLeft: 12 * depth }}>
          {name} {error !== undefined && <span className="bad">{String(error)}</span>}
        </span>
        <Meter
          from={Date.parse(start) - first}
          value={(end ? Date.parse(end) : last) - first || 0.001}
          of={last - first}
          tone={toneOf(span)}
        />
        <span className="figure quiet">{end ? between(start, end) : 'open'}</span>
        <span className="figure">{cost !== undefined && usd(String(cost))}</span>
      </summary>
      {isOpen && (
        <div className="well">
          {child !== undefined && (
            <p>
              Child run <RunLink id={String(child)} />
            </p>
          )}
          <Fields of={{ service, start, ...attributes }} />
        </div>
      )}
    </details>
  );
}

function Spans({ spans, now }: { spans: Span[]; now: number }): ReactNode {
  const [limit, setLimit] = useState(SHOWN_SPANS);
  const first = spans.reduce((least, { start }) => Math.min(least, Date.parse(start)), Infinity);
  const last = spans.reduce((most, { end }) => Math.max(most, end ? Date.parse(end) : now), first);
  return (
    <div className="waterfall">
      {inTreeOrder(spans)
        .slice(0, limit)
        .map(([span, depth]) => (
          <SpanRow key={span.spanId} {...{ span, depth, first, last }} />
        ))}
      {spans.length > limit && (
        <footer className="more">
          <button onClick={() => setLimit(limit * 2)}>
            Show later spans ({count(spans.length - limit)})
          </button>
        </footer>
      )}
    </div>
  );
}

/** A step's name may hold personal data, so its span has none, and the run's events give it. */
function withStepNames(spans: Span[], steps: Map<unknown, string | undefined>): Span[] {
  return spans.map((span) => {
    const step = steps.get(span.attributes['gen_ai.tool.call.id']);
    const isNamed =
      step && span.name.startsWith('execute_tool ') && !span.name.endsWith(` ${step}`);
    return isNamed ? { ...span, name: `${span.name}: ${step}` } : span;
  });
}

export function Waterfall({ run, events }: { run: Run; events: KnownEvent[] }): ReactNode {
  const steps = useMemo(
    () =>
      new Map(
        storyOf(events).flatMap((one) =>
          one.kind === 'call' ? [[one.call.callId, one.call.step]] : [],
        ),
      ),
    [events],
  );
  const [openedAt] = useState(Date.now);
  const isOld = run.endedAt !== null && openedAt - Date.parse(run.endedAt) > SETTLED_AFTER_MS;
  const trace = useGet<Trace>(
    at`/v1/runs/${run.id}/trace`,
    {},
    { everyMs: !isOld && (run.status === 'running' ? 1000 : 3000) },
  );
  return (
    <Card title="Waterfall" actions={<span className="quiet mono">{run.traceId}</span>}>
      {(trace.error as Refusal | null)?.status === 404 ? (
        <Empty title={isOld ? 'It has no trace' : 'No span has arrived yet'} />
      ) : (
        <Loaded query={trace}>
          {({ spans }) => <Spans spans={withStepNames(spans, steps)} now={trace.dataUpdatedAt} />}
        </Loaded>
      )}
    </Card>
  );
}
