import { z } from 'zod';
import { Id } from '../names.ts';
import { closedObject } from '../parsing.ts';
import { Cap } from './cap.ts';
import { pageFields } from './paging.ts';
import { periodFields } from './periods.ts';
import { Force } from './policy.ts';
import { User } from './runs.ts';

export const EACH_USER = '*';

const budgetFields = {
  ...Cap.shape,
  scope: closedObject({ agent: Id.optional(), user: User.optional() }).default({}),
  ...periodFields,
  thresholds: z
    .array(z.number().min(1, 'Give a percentage of the cap from 1 to 100, such as 80.').max(100))
    .max(10)
    .default([80]),
};

export const BudgetDefinition = closedObject({
  ...budgetFields,
  digest: z
    .string()
    .max(128)
    .optional()
    .describe('Of the budget that was read. If that has changed since, the answer is 409.'),
  force: Force,
}).refine(({ usd, tokens }) => usd !== undefined || tokens !== undefined, {
  path: ['usd'],
  message: 'Give a cap in usd, in tokens or in both.',
});
export type BudgetDefinition = z.infer<typeof BudgetDefinition>;

/** What is kept of a definition. */
export type BudgetTerms = Pick<BudgetDefinition, keyof typeof budgetFields>;

export const Budget = z.object({
  name: z.string(),
  ...budgetFields,
  digest: z.string().describe('Of its definition. Spend does not change it.'),
  currentPeriod: z.string().nullable().describe('The day or month that the amounts are of.'),
  spentUsd: z.string(),
  heldUsd: z.string(),
  spentTokens: z.int(),
  heldTokens: z.int(),
});
export type Budget = z.infer<typeof Budget>;

export const BudgetQuery = closedObject({ user: User.optional() });
export type BudgetQuery = z.infer<typeof BudgetQuery>;

export const BudgetEvent = z.object({
  id: z.string(),
  type: z.literal('budget.threshold'),
  at: z.string(),
  data: z.object({
    budget: z.string(),
    user: z.string().nullable(),
    period: z.string().nullable(),
    percent: z.number(),
    unit: z.enum(['usd', 'tokens']),
    cap: z.string(),
    spent: z.string(),
    runId: z.string().describe('The run whose call passed it.'),
  }),
});
export type BudgetEvent = z.infer<typeof BudgetEvent>;

export const BudgetUsersQuery = closedObject({ limit: pageFields.limit });
export type BudgetUsersQuery = z.infer<typeof BudgetUsersQuery>;

export const BudgetUsers = z.object({
  items: z.array(
    Budget.pick({ spentUsd: true, heldUsd: true, spentTokens: true, heldTokens: true }).extend({
      user: z.string(),
    }),
  ),
  isPartial: z.boolean().describe('Only the 1,000 users who spent most were looked at.'),
});
export type BudgetUsers = z.infer<typeof BudgetUsers>;
