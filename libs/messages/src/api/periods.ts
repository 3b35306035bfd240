import { z } from 'zod';

export const Moment = z.union(
  [z.iso.date(), z.iso.datetime({ offset: true })],
  'Give a date such as 2026-12-25, or a time such as 2026-12-25T18:00:00Z.',
);

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

export const TimeZone = z
  .string()
  .refine(isTimeZone, 'Give the IANA name of a time zone, such as Europe/Berlin.')
  .default('UTC');

/** When a count starts again from nothing. */
export const periodFields = {
  period: z
    .enum(['total', 'day', 'month'])
    .default('total')
    .describe('When the count starts again: `day`, `month`, or never with `total`.'),
  timeZone: TimeZone.describe('An IANA name. Days and months begin at its midnight.'),
};

export interface Period {
  period: 'total' | 'day' | 'month';
  timeZone: string;
}
