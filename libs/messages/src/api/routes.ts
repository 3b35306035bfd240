import { z } from 'zod';
import type { ServiceName } from '../services.ts';
import { JsonObject } from '../parsing.ts';
import {
  ApiKey,
  Caller,
  KeyRequest,
  NewKey,
  NewTenant,
  type Role,
  ROLES,
  TenantRequest,
} from './access.ts';
import { AgentDefinition } from './agents.ts';
import { Approval, ApprovalsQuery, Decision } from './approvals.ts';
import { Action, ActionsQuery, AuditQuery, AuditRecord, Erasure, ExportQuery } from './audit.ts';
import { Budget, BudgetDefinition, BudgetEvent, BudgetQuery, ListQuery } from './budgets.ts';
import { DeadLetter } from './dead-letters.ts';
import { ErasureRequest, Retention, RunErasure } from './erasures.ts';
import { Experiment, ExperimentReport, ListedExperiment } from './experiments.ts';
import { PolicyTest, PolicyTestRequest } from './policy-tests.ts';
import { ForkRequest, RunExport, TrialRequest } from './trials.ts';
import { ModelHealth, ModelRetirement, RetirementQuery } from './models.ts';
import { ParkedRecord } from './parked.ts';
import { pageSchema } from './paging.ts';
import {
  DryRun,
  DryRunRequest,
  Pause,
  PauseRequest,
  PolicyRequest,
  TenantPolicy,
} from './policy.ts';
import { SpendPage, SpendQuery, Trace, TraceQuery } from './reports.ts';
import {
  Cancelled,
  CancelRequest,
  ListedRun,
  Resumed,
  ResumeRequest,
  RunCounts,
  RunCountsQuery,
  RunsQuery,
} from './run-lists.ts';
import {
  EventsQuery,
  ResultQuery,
  Run,
  RunEvent,
  RunRequest,
  RunWithEvents,
  WaitQuery,
} from './runs.ts';
import {
  Schedule,
  ScheduleDefinition,
  SchedulePause,
  ScheduleResume,
  ScheduleTick,
  ScheduleTrigger,
} from './schedules.ts';
import { Thread } from './threads.ts';
import {
  AgentDiff,
  AgentQuery,
  AgentVersion,
  DiffQuery,
  ListedAgent,
  ListedVersion,
  Rollback,
  Rollout,
  SaveAgentQuery,
  SavedAgent,
  VersionsQuery,
} from './versions.ts';
import { FileContent } from './files.ts';
import * as knowledge from './knowledge.ts';
import { McpAcceptance, McpMessage, McpQuery, McpServer } from './mcp.ts';
import { Answer, OutsideEvent } from './waits.ts';
import { DeliveriesQuery, WebhookDelivery } from './webhooks.ts';
import { Claim, ClaimedCall, Heartbeat, Leases, ServedTool, Settle } from './workers.ts';

export interface Route {
  service: ServiceName;
  /** Who may call it. `operator` is BELAY_ADMIN_KEY, which has the role admin too. */
  roles: readonly (Role | 'operator')[];
  /** Whether it serves a key that is held to some agents. It must then show no other's data. */
  servesHeldKeys?: boolean;
  query?: z.ZodObject;
  body?: z.ZodType;
  answer: z.ZodType;
  /** Answers 201 when it makes something new. */
  creates?: boolean;
  /** No quota refuses it, since that could lose the result of an effect. */
  isUnmetered?: boolean;
}

type Access = Pick<Route, 'roles' | 'servesHeldKeys'>;

const ofTenant = (...roles: Role[]): Access => ({ roles: ['admin', ...roles] });
const ofAgents = (...roles: Role[]): Access => ({ ...ofTenant(...roles), servesHeldKeys: true });

const OPERATOR: Access = { roles: ['operator'] };
const ADMIN = ofTenant();
const READS = ofTenant('developer', 'approver', 'viewer');
const AUDITS = ofTenant('viewer');
const CURATES = ofTenant('developer');
const PAUSES = ofTenant('developer', 'approver');
const READS_AGENTS = ofAgents('developer', 'approver', 'viewer');
const WRITES_AGENTS = ofAgents('developer');
const READS_RUNS = ofAgents('developer', 'approver', 'viewer', 'caller');
const DRIVES_RUNS = ofAgents('developer', 'caller');
const WORKS = ofAgents('worker');

const of = (
  service: ServiceName,
  routes: Record<string, Omit<Route, 'service'>>,
): Record<string, Route> =>
  Object.fromEntries(Object.entries(routes).map(([name, route]) => [name, { ...route, service }]));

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

/** The REST API. Access is checked by this table, the gateway forwards by it, and OpenAPI is made from it. */
export const ROUTES: Record<string, Route> = {
  ...of('gateway', {
    'GET /v1/me': { roles: ROLES, servesHeldKeys: true, answer: Caller },
    'POST /v1/tenants': { ...OPERATOR, body: TenantRequest, answer: NewTenant },
    'POST /v1/keys': { ...ADMIN, body: KeyRequest, answer: NewKey },
    'GET /v1/keys': { ...ADMIN, query: ListQuery, answer: pageSchema(ApiKey) },
    'DELETE /v1/keys/:id': { ...ADMIN, answer: ApiKey },
    'GET /v1/policy': { ...READS, answer: TenantPolicy },
    'PUT /v1/policy': { ...ADMIN, body: PolicyRequest, answer: TenantPolicy },
    'GET /v1/pauses': { ...READS, answer: pageSchema(Pause) },
    'POST /v1/pauses': { ...PAUSES, body: PauseRequest, answer: Pause },
    'DELETE /v1/pauses/:id': { ...PAUSES, answer: Pause },
    'GET /v1/parked': { ...OPERATOR, query: ListQuery, answer: pageSchema(ParkedRecord) },
    'POST /v1/parked/:id/retry': { ...OPERATOR, answer: ParkedRecord },
    'GET /v1/dead-letters': { ...OPERATOR, query: ListQuery, answer: pageSchema(DeadLetter) },
    'POST /v1/dead-letters/:id/replay': { ...OPERATOR, answer: DeadLetter },
    'DELETE /v1/dead-letters/:id': { ...OPERATOR, answer: DeadLetter },
  }),
  ...of('orchestrator', {
    'GET /v1/agents': { ...READS_AGENTS, query: ListQuery, answer: pageSchema(ListedAgent) },
    'PUT /v1/agents/:name': {
      ...WRITES_AGENTS,
      query: SaveAgentQuery,
      body: AgentDefinition,
      answer: AgentVersion,
    },
    'GET /v1/agents/:name': { ...READS_AGENTS, query: AgentQuery, answer: SavedAgent },
    'GET /v1/agents/:name/versions': {
      ...READS_AGENTS,
      query: VersionsQuery,
      answer: pageSchema(ListedVersion),
    },
    'GET /v1/agents/:name/diff': { ...READS_AGENTS, query: DiffQuery, answer: AgentDiff },
    'GET /v1/agents/:name/rollout': { ...READS_AGENTS, answer: Rollout },
    'PUT /v1/agents/:name/rollout': { ...WRITES_AGENTS, body: Rollout, answer: Rollout },
    'POST /v1/agents/:name/rollback': {
      ...WRITES_AGENTS,
      body: Rollback.optional(),
      answer: Rollout,
    },
    'POST /v1/policy/dry-run': { ...READS_AGENTS, body: DryRunRequest, answer: DryRun },
    'POST /v1/runs': {
      ...DRIVES_RUNS,
      query: WaitQuery,
      body: RunRequest,
      answer: Run,
      creates: true,
    },
    'GET /v1/runs': { ...READS_RUNS, query: RunsQuery, answer: pageSchema(ListedRun) },
    'GET /v1/run-counts': { ...READS, query: RunCountsQuery, answer: RunCounts },
    'POST /v1/trials': {
      ...WRITES_AGENTS,
      query: WaitQuery,
      body: TrialRequest,
      answer: Run,
      creates: true,
    },
    'POST /v1/runs/:id/fork': {
      ...WRITES_AGENTS,
      query: WaitQuery,
      body: ForkRequest,
      answer: Run,
      creates: true,
    },
    'GET /v1/runs/:id/export': { ...WRITES_AGENTS, answer: RunExport },
    'POST /v1/policy/test': { ...CURATES, body: PolicyTestRequest, answer: PolicyTest },
    'GET /v1/runs/:id': { ...READS_RUNS, query: WaitQuery, answer: Run },
    'GET /v1/runs/:id/events': { ...READS_RUNS, query: EventsQuery, answer: pageSchema(RunEvent) },
    'GET /v1/runs/:id/result': { ...READS_RUNS, query: ResultQuery, answer: RunWithEvents },
    'GET /v1/runs/:id/trajectory': {
      ...READS_RUNS,
      answer: JsonObject.describe('An ATIF trajectory.'),
    },
    'POST /v1/runs/:id/events': { ...DRIVES_RUNS, body: OutsideEvent, answer: Run },
    'POST /v1/runs/:id/answers': {
      ...ofAgents('developer', 'caller', 'approver'),
      body: Answer,
      answer: Run,
    },
    'POST /v1/runs/:id/cancel': { ...DRIVES_RUNS, query: WaitQuery, answer: Run },
    'POST /v1/runs/:id/resume': { ...DRIVES_RUNS, query: WaitQuery, answer: Run, creates: true },
    'POST /v1/mcp': { ...DRIVES_RUNS, query: McpQuery, body: McpMessage, answer: McpMessage },
    'GET /v1/files/:id': {
      ...ofAgents('developer', 'approver', 'viewer', 'caller', 'worker'),
      answer: FileContent,
    },
    'GET /v1/threads/:id': { ...READS_RUNS, answer: Thread },
    'POST /v1/runs/cancel': { ...WRITES_AGENTS, body: CancelRequest, answer: Cancelled },
    'POST /v1/runs/resume': { ...WRITES_AGENTS, body: ResumeRequest, answer: Resumed },
    'POST /v1/erasures': { ...ADMIN, body: ErasureRequest, answer: pageSchema(RunErasure) },
    'GET /v1/erasures/:id': { ...AUDITS, answer: RunErasure },
    'GET /v1/retention': { ...READS, answer: Retention },
    'PUT /v1/retention': { ...ADMIN, body: Retention, answer: Retention },
    'GET /v1/schedules': { ...READS_AGENTS, query: ListQuery, answer: pageSchema(Schedule) },
    'PUT /v1/schedules/:name': { ...WRITES_AGENTS, body: ScheduleDefinition, answer: Schedule },
    'GET /v1/schedules/:name': { ...READS_AGENTS, answer: Schedule },
    'DELETE /v1/schedules/:name': { ...WRITES_AGENTS, answer: Schedule },
    'POST /v1/schedules/:name/pause': {
      ...WRITES_AGENTS,
      body: SchedulePause.optional(),
      answer: Schedule,
    },
    'POST /v1/schedules/:name/resume': {
      ...WRITES_AGENTS,
      body: ScheduleResume.optional(),
      answer: Schedule,
    },
    'POST /v1/schedules/:name/trigger': {
      ...WRITES_AGENTS,
      body: ScheduleTrigger.optional(),
      answer: ScheduleTick,
    },
  }),
  ...of('approval-service', {
    'GET /v1/approvals': { ...READS_AGENTS, query: ApprovalsQuery, answer: pageSchema(Approval) },
    'GET /v1/approvals/:id': { ...READS_AGENTS, query: WaitQuery, answer: Approval },
    'POST /v1/approvals/:id/decision': {
      ...ofAgents('approver'),
      body: Decision,
      answer: Approval,
    },
    'GET /v1/webhook-deliveries': {
      ...READS,
      query: DeliveriesQuery,
      answer: pageSchema(WebhookDelivery),
    },
    'POST /v1/webhook-deliveries/:id/retry': { ...ADMIN, answer: WebhookDelivery },
  }),
  ...of('knowledge', {
    'POST /v1/memories': {
      ...DRIVES_RUNS,
      body: knowledge.MemoryRequest,
      answer: knowledge.Recollection,
    },
    'GET /v1/memories': {
      ...READS_RUNS,
      query: knowledge.MemoriesQuery,
      answer: pageSchema(knowledge.Recollection),
    },
    'POST /v1/memories/recall': {
      ...DRIVES_RUNS,
      body: knowledge.RecallRequest,
      answer: knowledge.foundSchema(knowledge.Recollection),
    },
    'PUT /v1/memories/:id': {
      ...DRIVES_RUNS,
      body: knowledge.MemoryRequest,
      answer: knowledge.Recollection,
    },
    'POST /v1/memories/forget': {
      ...DRIVES_RUNS,
      body: knowledge.ForgetRequest,
      answer: knowledge.Removed,
    },
    'GET /v1/collections': { ...READS, query: ListQuery, answer: pageSchema(knowledge.Collection) },
    'PUT /v1/collections/:name': {
      ...CURATES,
      body: knowledge.CollectionDefinition,
      answer: knowledge.Collection,
    },
    'GET /v1/collections/:name': { ...READS, answer: knowledge.Collection },
    'DELETE /v1/collections/:name': { ...CURATES, answer: knowledge.Removed },
    'POST /v1/collections/:name/documents': {
      ...CURATES,
      body: knowledge.DocumentRequest,
      answer: knowledge.CollectedDocument,
    },
    'GET /v1/collections/:name/documents': {
      ...READS,
      query: ListQuery,
      answer: pageSchema(knowledge.CollectedDocument),
    },
    'DELETE /v1/collections/:name/documents': {
      ...CURATES,
      query: knowledge.DocumentQuery,
      answer: knowledge.Removed,
    },
    'POST /v1/collections/:name/search': {
      ...ofTenant('developer', 'caller'),
      body: knowledge.SearchRequest,
      answer: knowledge.foundSchema(knowledge.Passage),
    },
  }),
  ...of('llm-router', {
    'GET /v1/models': { ...READS, answer: pageSchema(ModelHealth) },
    'GET /v1/models/retirement': { ...CURATES, query: RetirementQuery, answer: ModelRetirement },
  }),
  ...of('budget-ledger', {
    'GET /v1/spend': { ...READS, query: SpendQuery, answer: SpendPage },
    'GET /v1/budgets': { ...READS, query: ListQuery, answer: pageSchema(Budget) },
    'PUT /v1/budgets/:name': { ...ADMIN, body: BudgetDefinition, answer: Budget },
    'GET /v1/budgets/:name': { ...READS, query: BudgetQuery, answer: Budget },
    'DELETE /v1/budgets/:name': { ...ADMIN, answer: Budget },
    'GET /v1/budgets/:name/events': { ...READS, query: ListQuery, answer: pageSchema(BudgetEvent) },
  }),
  ...of('tool-runner', {
    'POST /v1/tool-calls/claim': {
      ...WORKS,
      body: Claim,
      answer: z.object({ items: z.array(ClaimedCall) }),
    },
    'POST /v1/tool-calls/heartbeat': {
      ...WORKS,
      body: Heartbeat,
      answer: Leases,
      isUnmetered: true,
    },
    'GET /v1/workers': { ...READS, answer: pageSchema(ServedTool) },
    'GET /v1/mcp-servers': { ...READS_AGENTS, answer: pageSchema(McpServer) },
    'POST /v1/mcp-servers/:name/accept': { ...OPERATOR, body: McpAcceptance, answer: McpServer },
    'POST /v1/tool-calls/settle': { ...WORKS, body: Settle, answer: Leases, isUnmetered: true },
  }),
  ...of('trace-collector', {
    'GET /v1/runs/:id/trace': {
      ...READS_RUNS,
      query: TraceQuery,
      answer: z.union([Trace, JsonObject.describe('OTLP/JSON, or an ATIF trajectory.')]),
    },
    'GET /v1/experiments': {
      ...READS_AGENTS,
      query: ListQuery,
      answer: pageSchema(ListedExperiment),
    },
    'PUT /v1/experiments/:name': { ...WRITES_AGENTS, body: ExperimentReport, answer: Experiment },
    'GET /v1/experiments/:name': { ...READS_AGENTS, answer: Experiment },
    'DELETE /v1/experiments/:name': { ...WRITES_AGENTS, answer: ListedExperiment },
    'GET /v1/audit': { ...AUDITS, query: AuditQuery, answer: pageSchema(AuditRecord) },
    'GET /v1/audit/actions': { ...AUDITS, query: ActionsQuery, answer: pageSchema(Action) },
    'GET /v1/audit/export': {
      ...AUDITS,
      query: ExportQuery,
      answer: z.string().describe('JSON Lines.'),
    },
    'GET /v1/audit/key': { ...AUDITS, answer: z.object({ publicKey: z.string() }) },
    'POST /v1/audit/erase': { ...ADMIN, body: Erasure, answer: z.object({ erased: z.int() }) },
  }),
};
