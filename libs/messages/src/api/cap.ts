import { z } from 'zod';
import { Usd } from '../money.ts';
import { closedObject } from '../parsing.ts';

export const Cap = closedObject({
  usd: Usd.optional(),
  tokens: z.int().nonnegative().optional(),
});
export type Cap = z.infer<typeof Cap>;
