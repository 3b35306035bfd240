import {
  Budget,
  BudgetDefinition,
  BudgetEvent,
  BudgetQuery,
  BudgetUsers,
  BudgetUsersQuery,
} from '../budgets.ts';
import { LimitCount, LimitCountQuery } from '../limit-counts.ts';
import { ListQuery, pageSchema } from '../paging.ts';
import { SpendPage, SpendQuery } from '../reports.ts';
import { ADMIN, READS } from './roles.ts';
import { routesOf } from './route.ts';

export const BUDGET_ROUTES = routesOf('budget-ledger', {
  'GET /v1/spend': {
    id: 'getSpend',
    summary: 'Report spend',
    ...READS,
    query: SpendQuery,
    answer: SpendPage,
    also: 'text/csv',
  },
  'GET /v1/budgets': {
    id: 'listBudgets',
    summary: 'List budgets',
    ...READS,
    query: ListQuery,
    answer: pageSchema(Budget),
  },
  'PUT /v1/budgets/:name': {
    id: 'saveBudget',
    summary: 'Save a budget',
    ...ADMIN,
    body: BudgetDefinition,
    answer: Budget,
    example: { usd: '5.00', period: 'day' },
  },
  'GET /v1/budgets/:name': {
    id: 'getBudget',
    summary: 'Read a budget and what it has spent',
    ...READS,
    query: BudgetQuery,
    answer: Budget,
  },
  'DELETE /v1/budgets/:name': {
    id: 'deleteBudget',
    summary: 'Delete a budget',
    ...ADMIN,
    answer: Budget,
  },
  'GET /v1/budgets/:name/users': {
    id: 'listBudgetUsers',
    summary: 'List the users who are nearest to its cap',
    ...READS,
    query: BudgetUsersQuery,
    answer: BudgetUsers,
  },
  'GET /v1/limit-counts': {
    id: 'getLimitCount',
    summary: "Read how full a limit's counter is",
    ...READS,
    query: LimitCountQuery,
    answer: LimitCount,
  },
  'GET /v1/budgets/:name/events': {
    id: 'listBudgetEvents',
    summary: 'List the thresholds that it has passed',
    ...READS,
    query: ListQuery,
    answer: pageSchema(BudgetEvent),
  },
});
