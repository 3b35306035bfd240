import type { ReactNode } from 'react';
import { useAddressQuery } from './address.ts';
import { dayOf } from './formats.ts';
import { Tabs } from './layout.tsx';

export const HOUR_MS = 3_600_000;

export interface Period {
  from: string;
  to: string;
}

function dayAt(days: number, hour = 0, from = new Date()): Date {
  return new Date(from.getFullYear(), from.getMonth(), from.getDate() + days, hour);
}

/** The last one that has begun, from Friday at 18:00 to Monday at 08:00. */
function weekend(): [Date, Date] {
  const friday = dayAt(-((new Date().getDay() + 2) % 7), 18);
  const from = friday > new Date() ? dayAt(-7, 18, friday) : friday;
  return [from, dayAt(3, 8, from)];
}

function rangeOf(name?: string): [Date, Date] {
  if (name === 'weekend') return weekend();
  const nextHour = (Math.floor(Date.now() / HOUR_MS) + 1) * HOUR_MS;
  if (name === 'day') return [new Date(nextHour - 24 * HOUR_MS), new Date(nextHour)];
  return [dayAt(name === 'month' ? -29 : -6), dayAt(1)];
}

/** The start of a local day, such as 2026-12-25, or of one some days later. */
export function startOf(day: string | undefined, daysLater = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  return date.getFullYear() > 2000 ? dayAt(daysLater, 0, date).toISOString() : undefined;
}

/** In the browser's time zone. Its ends stand still for an hour, so that it can name a query. */
export function usePeriod(): Period {
  const { period, since, until } = useAddressQuery();
  const [from, to] = rangeOf(period);
  return { from: startOf(since) ?? from.toISOString(), to: startOf(until, 1) ?? to.toISOString() };
}

/** For the name of a file, such as 2026-12-01_2026-12-31. */
export const nameOfPeriod = ({ from, to }: Partial<Period>): string =>
  `${from ? dayOf(from) : 'start'}_${dayOf(to ? Date.parse(to) - 1 : Date.now())}`;

export function PeriodTabs(): ReactNode {
  const options = { day: '24 hours', weekend: 'Weekend', '': '7 days', month: '30 days' };
  return <Tabs label="Period" name="period" options={options} clears={['since', 'until']} />;
}
