import { z } from 'zod';
import type { ServiceName } from '../names.ts';
import { AgentDefinition, AgentQuery, AgentVersion, SavedAgent } from './agents.ts';
import { Approval, ApprovalsQuery, Decision } from './approvals.ts';
import { Budget, BudgetDefinition, BudgetEvent, BudgetQuery, ListQuery } from './budgets.ts';
import { ModelHealth } from './models.ts';
import { pageSchema } from './paging.ts';
import { SpendPage, SpendQuery, Trace } from './reports.ts';
import {
  EventsQuery,
  Resumed,
  ResumeRequest,
  Run,
  RunEvent,
  RunRequest,
  WaitQuery,
} from './runs.ts';
import { NewTenant, TenantRequest } from './tenants.ts';
import { Claim, ClaimedCall, Heartbeat, Leases, Settle } from './workers.ts';

export interface Route {
  service: ServiceName;
  query?: z.ZodObject;
  body?: z.ZodType;
  answer: z.ZodType;
  /** Answers 201 when it makes something new. */
  creates?: boolean;
}

/** The REST API. The gateway forwards by this table, and `/openapi.json` is made from it. */
export const ROUTES: Record<string, Route> = {
  'POST /v1/tenants': { service: 'gateway', body: TenantRequest, answer: NewTenant },
  'PUT /v1/agents/:name': { service: 'orchestrator', body: AgentDefinition, answer: AgentVersion },
  'GET /v1/agents/:name': { service: 'orchestrator', query: AgentQuery, answer: SavedAgent },
  'POST /v1/runs': {
    service: 'orchestrator',
    query: WaitQuery,
    body: RunRequest,
    answer: Run,
    creates: true,
  },
  'GET /v1/runs/:id': { service: 'orchestrator', query: WaitQuery, answer: Run },
  'POST /v1/runs/:id/cancel': { service: 'orchestrator', query: WaitQuery, answer: Run },
  'POST /v1/runs/:id/resume': {
    service: 'orchestrator',
    query: WaitQuery,
    answer: Run,
    creates: true,
  },
  'POST /v1/runs/resume': { service: 'orchestrator', body: ResumeRequest, answer: Resumed },
  'GET /v1/runs/:id/events': {
    service: 'orchestrator',
    query: EventsQuery,
    answer: pageSchema(RunEvent),
  },
  'GET /v1/runs/:id/trace': { service: 'trace-collector', answer: Trace },
  'GET /v1/approvals': {
    service: 'approval-service',
    query: ApprovalsQuery,
    answer: pageSchema(Approval),
  },
  'GET /v1/approvals/:id': { service: 'approval-service', answer: Approval },
  'POST /v1/approvals/:id/decision': {
    service: 'approval-service',
    body: Decision,
    answer: Approval,
  },
  'GET /v1/models': { service: 'llm-router', answer: pageSchema(ModelHealth) },
  'GET /v1/spend': { service: 'budget-ledger', query: SpendQuery, answer: SpendPage },
  'GET /v1/budgets': { service: 'budget-ledger', query: ListQuery, answer: pageSchema(Budget) },
  'PUT /v1/budgets/:name': { service: 'budget-ledger', body: BudgetDefinition, answer: Budget },
  'GET /v1/budgets/:name': { service: 'budget-ledger', query: BudgetQuery, answer: Budget },
  'DELETE /v1/budgets/:name': { service: 'budget-ledger', answer: Budget },
  'GET /v1/budgets/:name/events': {
    service: 'budget-ledger',
    query: ListQuery,
    answer: pageSchema(BudgetEvent),
  },
  'POST /v1/tool-calls/claim': {
    service: 'tool-runner',
    body: Claim,
    answer: z.object({ items: z.array(ClaimedCall) }),
  },
  'POST /v1/tool-calls/heartbeat': { service: 'tool-runner', body: Heartbeat, answer: Leases },
  'POST /v1/tool-calls/settle': { service: 'tool-runner', body: Settle, answer: Leases },
};
