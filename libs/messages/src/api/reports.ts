import { z } from 'zod';
import { closedObject, JsonObject } from '../parsing.ts';
import { pageFields } from './paging.ts';
import { Moment, TimeZone } from './periods.ts';
import { Usage, User } from './runs.ts';

export const SpendQuery = closedObject({
  from: Moment.optional(),
  to: Moment.optional(),
  groupBy: z
    .string()
    .regex(
      /^(agent|model|user|day|hour|label:.+)$/s,
      'Use agent, model, user, day, hour, or label:NAME such as label:team.',
    )
    .default('agent'),
  user: User.optional().describe("Only this user's."),
  order: z.enum(['key', 'cost']).optional().describe('By key, or the dearest first.'),
  timeZone: TimeZone,
  format: z.enum(['json', 'csv']).optional(),
  ...pageFields,
}).refine(({ from, to }) => !from || !to || !(Date.parse(from) >= Date.parse(to)), {
  path: ['to'],
  message: 'Give a moment after "from". The report stops just before "to".',
});
export type SpendQuery = z.infer<typeof SpendQuery>;

const { inputTokens, outputTokens, costUsd, ...parts } = Usage.required().shape;
const reportedUsd = z.string().describe('costUsd without estimatedUsd.');
const SpendSum = z.object({ inputTokens, outputTokens, costUsd, reportedUsd, ...parts });
export type SpendSum = z.infer<typeof SpendSum>;

export const Spend = z.object({ key: z.string().nullable(), ...SpendSum.shape });
export type Spend = z.infer<typeof Spend>;

export const SpendPage = z.object({
  items: z.array(Spend),
  next: z.string().nullable(),
  total: SpendSum.describe('Of all pages.'),
});
export type SpendPage = z.infer<typeof SpendPage>;

export const TraceQuery = closedObject({
  format: z.enum(['json', 'otlp', 'atif'], 'Use json, otlp or atif.').default('json'),
});
export type TraceQuery = z.infer<typeof TraceQuery>;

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
