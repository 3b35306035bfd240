import type { SpendPage } from '@belay/messages';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { readAll } from '../../api/request.ts';
import { ColumnChart, type Point } from '../../ui/charts.tsx';
import { dayOf, timeZone, usd } from '../../ui/formats.ts';
import { Card } from '../../ui/layout.tsx';
import { HOUR_MS, type Period, usePeriod } from '../../ui/periods.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';

const DAY_MS = 24 * HOUR_MS;

/** For each size of bar: the longest period that takes it, how much of an ISO time names it, and its label. */
const BARS = {
  hour: {
    upTo: 3 * DAY_MS,
    keeps: 13,
    parts: { weekday: 'short', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' },
  },
  day: {
    upTo: 190 * DAY_MS,
    keeps: 10,
    parts: { weekday: 'short', month: 'short', day: 'numeric' },
  },
  month: { upTo: 3700 * DAY_MS, keeps: 7, parts: { month: 'short', year: 'numeric' } },
  year: { upTo: Infinity, keeps: 4, parts: { year: 'numeric' } },
} as const;
type Bar = keyof typeof BARS;

const barOf = ({ from, to }: Period): Bar =>
  (Object.keys(BARS) as Bar[]).find((bar) => Date.parse(to) - Date.parse(from) <= BARS[bar].upTo) ??
  'year';

export function useSpend(user?: string): UseQueryResult<SpendPage> {
  const period = usePeriod();
  const query = { ...period, user, groupBy: barOf(period) === 'hour' ? 'hour' : 'day', timeZone };
  return useQuery({
    queryKey: ['/v1/spend', query, 'all'],
    queryFn: ({ signal }) => readAll<SpendPage>('/v1/spend', query, signal),
    refetchInterval: 15_000,
  });
}

/** Hours are those of UTC, so where a zone is off by half an hour, the first bar is a short one. */
function startAfter(at: Date, bar: Bar): Date {
  const [year, month, day] = [at.getFullYear(), at.getMonth(), at.getDate()];
  if (bar === 'hour') return new Date((Math.floor(at.getTime() / HOUR_MS) + 1) * HOUR_MS);
  if (bar === 'day') return new Date(year, month, day + 1);
  return bar === 'month' ? new Date(year, month + 1) : new Date(year + 1, 0);
}

/** With the bars in which nothing was spent. */
function pointsOf(period: Period, { items }: SpendPage): Point[] {
  const bar = barOf(period);
  const { keeps, parts } = BARS[bar];
  const nameOf = (key: string): string => key.slice(0, keeps);
  const spent = new Map<string, number>();
  for (const { key, costUsd } of items) {
    const name = nameOf(key ?? '');
    spent.set(name, (spent.get(name) ?? 0) + Number(costUsd));
  }
  const labels = new Intl.DateTimeFormat(undefined, parts);
  const points: Point[] = [];
  for (let at = new Date(period.from); at < new Date(period.to); at = startAfter(at, bar)) {
    const name = nameOf(bar === 'hour' ? at.toISOString() : dayOf(at));
    points.push({ label: labels.format(at), value: spent.get(name) ?? 0 });
  }
  return points;
}

export function SpendChart({ user }: { user?: string }): ReactNode {
  const period = usePeriod();
  const spend = useSpend(user);
  const title = `Spend by ${barOf(period)}`;
  return (
    <Card title={title}>
      <Loaded query={spend}>
        {(page) =>
          page.items[0] ? (
            <ColumnChart label={title} points={pointsOf(period, page)} format={usd} />
          ) : (
            <Empty title="Nothing was spent in this period" />
          )
        }
      </Loaded>
    </Card>
  );
}
