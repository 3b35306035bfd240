import { z } from 'zod';
import { Price } from '../money.ts';

export const ModelHealth = z.object({
  name: z.string(),
  provider: z.string(),
  model: z.string().nullable(),
  status: z.enum(['up', 'throttled', 'down', 'out_of_credit']),
  failures: z.int().describe('In a row.'),
  retryAt: z.string().nullable().describe('From when a call may reach it again.'),
  lastFailure: z.object({ at: z.string(), detail: z.string() }).nullable(),
  price: Price.nullable(),
});
export type ModelHealth = z.infer<typeof ModelHealth>;
