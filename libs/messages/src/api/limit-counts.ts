import { z } from 'zod';
import { closedObject } from '../parsing.ts';
import { Limit } from './agents.ts';
import { periodFields } from './periods.ts';

// An agent knows which counter a limit has, and the ledger how full that is.

export const LimitsQuery = closedObject({
  per: z
    .preprocess((given) => [given].flat(), z.array(z.string().max(1024)).max(16))
    .optional()
    .describe('The value of `per` to look up. Repeat it for each part of a list.'),
});
export type LimitsQuery = z.infer<typeof LimitsQuery>;

export const CountedLimit = z.object({
  name: z.string(),
  limit: Limit,
  counter: z.string().nullable().describe('Null if it has `per`, and no value was given.'),
});
export type CountedLimit = z.infer<typeof CountedLimit>;

export const LimitCountQuery = closedObject({
  counter: z
    .string()
    .regex(/^limit_[0-9a-f]{32}$/, 'Give a counter of GET /v1/agents/NAME/limits.'),
  ...periodFields,
});
export type LimitCountQuery = z.infer<typeof LimitCountQuery>;

export const LimitCount = z.object({
  currentPeriod: z.string().nullable(),
  used: z.string(),
  held: z.string().describe('By calls that have not ended.'),
});
export type LimitCount = z.infer<typeof LimitCount>;
