import { z } from 'zod';
import { closedObject, JsonObject } from '../parsing.ts';
import { pageFields } from './paging.ts';
import { Usage } from './runs.ts';

const Moment = z.union(
  [z.iso.date(), z.iso.datetime({ offset: true })],
  'Give a UTC date such as 2026-12-25, or a time such as 2026-12-25T18:00:00Z.',
);

export const SpendQuery = closedObject({
  from: Moment.optional(),
  to: Moment.optional(),
  groupBy: z.enum(['agent', 'model', 'user', 'day']).default('agent'),
  ...pageFields,
}).refine(({ from, to }) => !from || !to || !(Date.parse(from) >= Date.parse(to)), {
  path: ['to'],
  message: 'Give a moment after "from". The report stops just before "to".',
});
export type SpendQuery = z.infer<typeof SpendQuery>;

export const Spend = Usage.extend({ key: z.string().nullable() });
export type Spend = z.infer<typeof Spend>;

export const TraceQuery = closedObject({}, ['format']);

export const Trace = z.object({
  traceId: z.string(),
  spans: z.array(
    z.object({
      spanId: z.string(),
      parentSpanId: z.string().nullable(),
      name: z.string(),
      service: z.string(),
      start: z.string(),
      end: z.string().nullable(),
      attributes: JsonObject,
    }),
  ),
});
export type Trace = z.infer<typeof Trace>;
