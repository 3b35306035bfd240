import type { z } from 'zod';
import { AGENT_ROUTES } from './routes/agents.ts';
import { APPROVAL_ROUTES } from './routes/approvals.ts';
import { BATCH_ROUTES } from './routes/batches.ts';
import { BUDGET_ROUTES } from './routes/budgets.ts';
import { CHAT_ROUTES } from './routes/chat.ts';
import { ERASURE_ROUTES } from './routes/erasures.ts';
import { GATEWAY_ROUTES } from './routes/gateway.ts';
import { KNOWLEDGE_ROUTES } from './routes/knowledge.ts';
import { MODEL_ROUTES } from './routes/models.ts';
import { OUTSIDE_ROUTES } from './routes/outside.ts';
import { RECORD_ROUTES } from './routes/records.ts';
import { REPUBLISHING_ROUTES } from './routes/republishing.ts';
import type { Route } from './routes/route.ts';
import { RUN_ROUTES } from './routes/runs.ts';
import { SCHEDULE_ROUTES } from './routes/schedules.ts';
import { WORKER_ROUTES } from './routes/workers.ts';

export type { TextType, Route } from './routes/route.ts';

/** These need no key. Every process answers the first two for itself, and the gateway the rest. */
export const OPEN_ROUTES = [
  'GET /healthz',
  'GET /readyz',
  'GET /openapi.json',
  'GET /docs',
  'GET /docs/:file',
  'GET /',
  'GET /assets/:file',
  'GET /sign-in',
  'POST /sign-in/start',
  'POST /sign-in/finish',
];

type Table = typeof GATEWAY_ROUTES &
  typeof AGENT_ROUTES &
  typeof RUN_ROUTES &
  typeof OUTSIDE_ROUTES &
  typeof CHAT_ROUTES &
  typeof ERASURE_ROUTES &
  typeof REPUBLISHING_ROUTES &
  typeof SCHEDULE_ROUTES &
  typeof BATCH_ROUTES &
  typeof APPROVAL_ROUTES &
  typeof KNOWLEDGE_ROUTES &
  typeof MODEL_ROUTES &
  typeof BUDGET_ROUTES &
  typeof WORKER_ROUTES &
  typeof RECORD_ROUTES;

/** Such as `GET /v1/runs/:id`. */
export type RouteName = keyof Table;
export type QueryOf<Name extends RouteName> = Table[Name] extends { query: infer Query }
  ? z.output<Query>
  : never;
export type BodyOf<Name extends RouteName> = Table[Name] extends { body: infer Body }
  ? z.input<Body>
  : never;
export type AnswerOf<Name extends RouteName> = z.output<Table[Name]['answer']>;

/**
 * The REST API. Access is checked by this table, requests are parsed by it, the gateway forwards by it,
 * and OpenAPI and the SDK's methods are made from it.
 */
export const ROUTES: Table & Record<string, Route> = {
  ...GATEWAY_ROUTES,
  ...AGENT_ROUTES,
  ...RUN_ROUTES,
  ...OUTSIDE_ROUTES,
  ...CHAT_ROUTES,
  ...ERASURE_ROUTES,
  ...REPUBLISHING_ROUTES,
  ...SCHEDULE_ROUTES,
  ...BATCH_ROUTES,
  ...APPROVAL_ROUTES,
  ...KNOWLEDGE_ROUTES,
  ...MODEL_ROUTES,
  ...BUDGET_ROUTES,
  ...WORKER_ROUTES,
  ...RECORD_ROUTES,
};
