import type {
  Approval,
  Budget,
  File,
  FileContent,
  ListQuery,
  McpAcceptance,
  McpServer,
  Page,
  Pause,
  Rollout,
  Run,
} from '@belay/messages';
import type * as api from '@belay/messages';
import type { z } from 'zod';
import { type Agent, type AgentData, toolData } from './agent.ts';
import type { RunEvent, StreamEvent } from './runs/events.ts';
import { idOf, type RunRef, withRunId } from './runs/run-ref.ts';
import { streamOf, type StreamOptions } from './runs/stream.ts';
import { Experiments } from './experiments.ts';
import type { Tool } from './tool.ts';
import { Collections, Memories } from './knowledge.ts';
import type { Transport } from './transport.ts';

/** Under the time after which a connection counts as silent. */
const LONG_POLL_SECONDS = 8;

/** Where a tool may also be what `tool()` gives. */
type LooseAgentData = Omit<AgentData, 'tools'> & {
  tools?: (Tool | NonNullable<AgentData['tools']>[number])[];
};

const runPath = (run: RunRef): string => `/v1/runs/${encodeURIComponent(idOf(run))}`;

const agentPath = (name: string): string => `/v1/agents/${encodeURIComponent(name)}`;

const budgetPath = (name: string): string => `/v1/budgets/${encodeURIComponent(name)}`;

const schedulePath = (name: string): string => `/v1/schedules/${encodeURIComponent(name)}`;

const approvalPath = (id: string): string => `/v1/approvals/${encodeURIComponent(id)}`;

/** The REST API. A refusal is thrown as a BelayError. A failed run is no refusal. */
export abstract class Api {
  constructor(protected readonly transport: Transport) {}

  me(): Promise<api.Caller> {
    return this.transport.send('GET', '/v1/me');
  }

  /** With a `percent` it takes that share of new runs, and the live version keeps the rest. */
  saveAgent(
    agent: Agent | LooseAgentData,
    query: api.SaveAgentQuery = {},
  ): Promise<api.AgentVersion> {
    const body =
      'definition' in agent ? agent.definition : { ...agent, tools: agent.tools?.map(toolData) };
    return this.transport.send('PUT', agentPath(agent.name), { body, query });
  }

  /** By name. */
  agents(query: Partial<ListQuery> = {}): Promise<Page<api.ListedAgent>> {
    return this.transport.send('GET', '/v1/agents', { query });
  }

  /** The live version, unless one is named. */
  agent(name: string, query: { version?: number } = {}): Promise<api.SavedAgent> {
    return this.transport.send('GET', agentPath(name), { query });
  }

  rollout(agent: string): Promise<Rollout> {
    return this.transport.send('GET', `${agentPath(agent)}/rollout`);
  }

  versions(agent: string, query: Partial<ListQuery> = {}): Promise<Page<api.ListedVersion>> {
    return this.transport.send('GET', `${agentPath(agent)}/versions`, { query });
  }

  diff(agent: string, query: api.DiffQuery = {}): Promise<api.AgentDiff> {
    return this.transport.send('GET', `${agentPath(agent)}/diff`, { query });
  }

  rollOut(agent: string, rollout: Rollout): Promise<Rollout> {
    return this.transport.send('PUT', `${agentPath(agent)}/rollout`, { body: rollout });
  }

  rollBack(agent: string, version?: number): Promise<Rollout> {
    return this.transport.send('POST', `${agentPath(agent)}/rollback`, { body: { version } });
  }

  get(run: RunRef): Promise<Run> {
    return this.transport.send('GET', runPath(run));
  }

  /** Resolves when the run has ended, however long that takes. */
  async wait(run: RunRef, { signal }: { signal?: AbortSignal } = {}): Promise<Run> {
    const request = { query: { wait: LONG_POLL_SECONDS }, waitSeconds: LONG_POLL_SECONDS, signal };
    for (;;) {
      const now = await this.transport.send<Run>('GET', runPath(run), request);
      if (now.endedAt !== null) return now;
    }
  }

  /** The run ends once its open calls are withdrawn, which may be after this resolves. */
  cancel(run: RunRef): Promise<Run> {
    return this.transport.send('POST', `${runPath(run)}/cancel`);
  }

  /** `questionId` is in the run's `waitingFor`. */
  answer(run: RunRef, questionId: string, answer: unknown): Promise<Run> {
    return this.transport.send('POST', `${runPath(run)}/answers`, { body: { questionId, answer } });
  }

  /** The run keeps it until it waits for it. One `id` is taken once. */
  sendEvent(
    run: RunRef,
    name: string,
    data?: unknown,
    { id = crypto.randomUUID() }: { id?: string } = {},
  ): Promise<Run> {
    return this.transport.send('POST', `${runPath(run)}/events`, { body: { name, data, id } });
  }

  /** Gives the one new run that goes on where a failed one stopped. */
  resume(run: RunRef): Promise<Run> {
    return this.transport.send('POST', `${runPath(run)}/resume`);
  }

  /** Resumes every failed run that matches and has not been resumed. */
  resumeAll(filter: api.RunFilter): Promise<api.Resumed['items']> {
    return this.sweep('/v1/runs/resume', filter);
  }

  cancelAll(filter: Omit<api.CancelRequest, 'after' | 'limit'>): Promise<{ id: string }[]> {
    return this.sweep('/v1/runs/cancel', filter);
  }

  /** Newest first. */
  runs({
    labels = {},
    ...query
  }: api.RunFilter &
    Partial<Pick<api.RunsQuery, 'status' | 'search' | 'after' | 'limit'>> = {}): Promise<
    Page<api.ListedRun>
  > {
    const label = Object.entries(labels).map((pair) => pair.join(':'));
    return this.transport.send('GET', '/v1/runs', { query: { ...query, label } });
  }

  runCounts(query: api.RunCountsQuery = {}): Promise<api.RunCounts> {
    return this.transport.send('GET', '/v1/run-counts', { query });
  }

  /** Starts a run whose tools are stubbed, and whose agent may be a draft. */
  trial(request: z.input<typeof api.TrialRequest>): Promise<Run> {
    return this.transport.send('POST', '/v1/trials', { body: withRunId(request) });
  }

  /** Starts a run that goes on from a step of an ended one, and makes none of its calls again. */
  fork(run: RunRef, request: z.input<typeof api.ForkRequest> = {}): Promise<Run> {
    return this.transport.send('POST', `${runPath(run)}/fork`, { body: withRunId(request) });
  }

  /** What `replay` of `belay/testing` takes. It holds the run's content, unmasked. */
  exportRun(run: RunRef): Promise<api.RunExport> {
    return this.transport.send('GET', `${runPath(run)}/export`);
  }

  get experiments(): Experiments {
    return new Experiments(this.transport);
  }

  events(run: RunRef, query: { after?: string; limit?: number } = {}): Promise<Page<RunEvent>> {
    return this.transport.send('GET', `${runPath(run)}/events`, { query });
  }

  /** @internal The run and its next events. With `waits`, once it has ended or waits for the outside, or after a while. */
  progress(
    run: RunRef,
    { after, waits, signal }: { after: number; waits: boolean; signal?: AbortSignal },
  ): Promise<{ run: Run; events: Page<RunEvent> }> {
    const waitSeconds = waits ? LONG_POLL_SECONDS : 0;
    const query = { after, limit: 1000, wait: waitSeconds };
    return this.transport.send('GET', `${runPath(run)}/result`, { query, waitSeconds, signal });
  }

  /** All events of a run until it ends, with the model's text as it comes. It reconnects by itself. */
  stream(run: RunRef, options: StreamOptions = {}): AsyncGenerator<StreamEvent> {
    return streamOf(this.transport, runPath(run), options);
  }

  thread(threadId: string): Promise<api.Thread> {
    return this.transport.send('GET', `/v1/threads/${encodeURIComponent(threadId)}`);
  }

  trace(run: RunRef): Promise<api.Trace>;
  trace(run: RunRef, query: api.TraceQuery): Promise<object>;
  trace(run: RunRef, query?: api.TraceQuery): Promise<object> {
    return this.transport.send('GET', `${runPath(run)}/trace`, { query });
  }

  approvals(query: Partial<api.ApprovalsQuery> = {}): Promise<Page<Approval>> {
    return this.transport.send('GET', '/v1/approvals', { query });
  }

  /** `waitSeconds` is for one that a run's events have only just named. */
  approval(
    id: string,
    { waitSeconds, signal }: { waitSeconds?: number; signal?: AbortSignal } = {},
  ): Promise<Approval> {
    return this.transport.send('GET', approvalPath(id), {
      query: { wait: waitSeconds },
      waitSeconds,
      signal,
    });
  }

  decide(approvalId: string, decision: api.Decision): Promise<Approval> {
    return this.transport.send('POST', `${approvalPath(approvalId)}/decision`, { body: decision });
  }

  spend(query: Partial<Omit<api.SpendQuery, 'format'>> = {}): Promise<api.SpendPage> {
    return this.transport.send('GET', '/v1/spend', { query });
  }

  /** With the `digest` of the budget as it was read, it throws `conflict` if that has changed since. */
  saveBudget(name: string, definition: z.input<typeof api.BudgetDefinition>): Promise<Budget> {
    return this.transport.send('PUT', budgetPath(name), { body: definition });
  }

  budget(name: string, query: { user?: string } = {}): Promise<Budget> {
    return this.transport.send('GET', budgetPath(name), { query });
  }

  budgets(query: Partial<ListQuery> = {}): Promise<Page<Budget>> {
    return this.transport.send('GET', '/v1/budgets', { query });
  }

  budgetEvents(name: string, query: Partial<ListQuery> = {}): Promise<Page<api.BudgetEvent>> {
    return this.transport.send('GET', `${budgetPath(name)}/events`, { query });
  }

  deleteBudget(name: string): Promise<Budget> {
    return this.transport.send('DELETE', budgetPath(name));
  }

  /** Makes it, or replaces its definition. The agent must have been saved. */
  saveSchedule(
    name: string,
    definition: z.input<typeof api.ScheduleDefinition>,
  ): Promise<api.Schedule> {
    return this.transport.send('PUT', schedulePath(name), { body: definition });
  }

  schedule(name: string): Promise<api.Schedule> {
    return this.transport.send('GET', schedulePath(name));
  }

  /** By name. */
  schedules(query: Partial<ListQuery> = {}): Promise<Page<api.Schedule>> {
    return this.transport.send('GET', '/v1/schedules', { query });
  }

  pauseSchedule(name: string, request: api.SchedulePause = {}): Promise<api.Schedule> {
    return this.transport.send('POST', `${schedulePath(name)}/pause`, { body: request });
  }

  resumeSchedule(name: string, request: api.ScheduleResume = {}): Promise<api.Schedule> {
    return this.transport.send('POST', `${schedulePath(name)}/resume`, { body: request });
  }

  /** The trigger gets an id here, so that a retry starts no second run. */
  triggerSchedule(name: string, request: api.ScheduleTrigger = {}): Promise<api.ScheduleTick> {
    const body = { ...request, id: request.id ?? crypto.randomUUID() };
    return this.transport.send('POST', `${schedulePath(name)}/trigger`, { body });
  }

  /** Its open runs go on. */
  deleteSchedule(name: string): Promise<api.Schedule> {
    return this.transport.send('DELETE', schedulePath(name));
  }

  policy(): Promise<api.TenantPolicy> {
    return this.transport.send('GET', '/v1/policy');
  }

  savePolicy(policy: z.input<typeof api.PolicyRequest>): Promise<api.TenantPolicy> {
    return this.transport.send('PUT', '/v1/policy', { body: policy });
  }

  dryRun(call: z.input<typeof api.DryRunRequest>): Promise<api.DryRun> {
    return this.transport.send('POST', '/v1/policy/dry-run', { body: call });
  }

  /** Which past calls a draft would have treated differently. */
  testPolicy(draft: z.input<typeof api.PolicyTestRequest>): Promise<api.PolicyTest> {
    return this.transport.send('POST', '/v1/policy/test', { body: draft });
  }

  /** Resolves once it holds in every process. */
  pause(request: api.PauseRequest): Promise<Pause> {
    return this.transport.send('POST', '/v1/pauses', { body: request });
  }

  pauses(): Promise<Page<Pause>> {
    return this.transport.send('GET', '/v1/pauses');
  }

  lift(pauseId: string): Promise<Pause> {
    return this.transport.send('DELETE', `/v1/pauses/${encodeURIComponent(pauseId)}`);
  }

  createKey(request: z.input<typeof api.KeyRequest>): Promise<api.NewKey> {
    const body = { ...request, requestId: request.requestId ?? crypto.randomUUID() };
    return this.transport.send('POST', '/v1/keys', { body });
  }

  keys(query: Partial<ListQuery> = {}): Promise<Page<api.ApiKey>> {
    return this.transport.send('GET', '/v1/keys', { query });
  }

  revokeKey(keyId: string): Promise<api.ApiKey> {
    return this.transport.send('DELETE', `/v1/keys/${encodeURIComponent(keyId)}`);
  }

  actions(query: Partial<Omit<api.ActionsQuery, 'format'>> = {}): Promise<Page<api.Action>> {
    return this.transport.send('GET', '/v1/audit/actions', { query });
  }

  /** By tool: who serves it, and how many of its calls wait. */
  servedTools(): Promise<Page<api.ServedTool>> {
    return this.transport.send('GET', '/v1/workers');
  }

  models(): Promise<Page<api.ModelHealth>> {
    return this.transport.send('GET', '/v1/models');
  }

  modelRetirement(model: string): Promise<api.ModelRetirement> {
    return this.transport.send('GET', '/v1/models/retirement', { query: { model } });
  }

  /** The bytes of a file that a run has stored. */
  async readFile({ id = '' }: Pick<File, 'id'>): Promise<Uint8Array> {
    const { data } = await this.transport.send<FileContent>(
      'GET',
      `/v1/files/${encodeURIComponent(id)}`,
    );
    return Buffer.from(data, 'base64');
  }

  get memories(): Memories {
    return new Memories(this.transport);
  }

  get collections(): Collections {
    return new Collections(this.transport);
  }

  mcpServers(): Promise<Page<McpServer>> {
    return this.transport.send('GET', '/v1/mcp-servers');
  }

  acceptMcpTool(server: string, body: McpAcceptance): Promise<McpServer> {
    return this.transport.send('POST', `/v1/mcp-servers/${encodeURIComponent(server)}/accept`, {
      body,
    });
  }

  /** Begins to erase a run, or a page of a user's runs. Each goes once it has ended. */
  erase(request: api.ErasureRequest): Promise<Page<api.RunErasure>> {
    return this.transport.send('POST', '/v1/erasures', { body: request });
  }

  erasure(runId: string): Promise<api.RunErasure> {
    return this.transport.send('GET', `/v1/erasures/${encodeURIComponent(runId)}`);
  }

  retention(): Promise<api.Retention> {
    return this.transport.send('GET', '/v1/retention');
  }

  saveRetention(retention: api.Retention): Promise<api.Retention> {
    return this.transport.send('PUT', '/v1/retention', { body: retention });
  }

  /** For the admin key. Newest first. */
  deadLetters(query: Partial<ListQuery> = {}): Promise<Page<api.DeadLetter>> {
    return this.transport.send('GET', '/v1/dead-letters', { query });
  }

  replayDeadLetter(id: string): Promise<api.DeadLetter> {
    return this.transport.send('POST', `/v1/dead-letters/${encodeURIComponent(id)}/replay`);
  }

  deleteDeadLetter(id: string): Promise<api.DeadLetter> {
    return this.transport.send('DELETE', `/v1/dead-letters/${encodeURIComponent(id)}`);
  }

  /** For the admin key. */
  parked(query: Partial<ListQuery> = {}): Promise<Page<api.ParkedRecord>> {
    return this.transport.send('GET', '/v1/parked', { query });
  }

  retryParked(id: string): Promise<api.ParkedRecord> {
    return this.transport.send('POST', `/v1/parked/${encodeURIComponent(id)}/retry`);
  }

  /** For the admin key. Gives the tenant's first key. */
  createTenant(id: string): Promise<api.NewTenant> {
    return this.transport.send('POST', '/v1/tenants', { body: { id } });
  }

  audit(query: Partial<api.AuditQuery> = {}): Promise<Page<api.AuditRecord>> {
    return this.transport.send('GET', '/v1/audit', { query });
  }

  /** JSON Lines, for `belay audit verify`. */
  exportAudit(query: { after?: number } = {}): Promise<ReadableStream<Uint8Array>> {
    return this.transport.open('GET', '/v1/audit/export', { query });
  }

  auditKey(): Promise<{ publicKey: string }> {
    return this.transport.send('GET', '/v1/audit/key');
  }

  eraseAudit(runId: string): Promise<{ erased: number }> {
    return this.transport.send('POST', '/v1/audit/erase', { body: { runId } });
  }

  webhookDeliveries(query: Partial<api.DeliveriesQuery> = {}): Promise<Page<api.WebhookDelivery>> {
    return this.transport.send('GET', '/v1/webhook-deliveries', { query });
  }

  retryWebhookDelivery(id: string): Promise<api.WebhookDelivery> {
    return this.transport.send('POST', `/v1/webhook-deliveries/${encodeURIComponent(id)}/retry`);
  }

  private async sweep<Item>(path: string, filter: object): Promise<Item[]> {
    const all: Item[] = [];
    let after: string | undefined;
    do {
      const { items, next } = await this.transport.send<Page<Item>>('POST', path, {
        body: { ...filter, after },
      });
      all.push(...items);
      after = next ?? undefined;
    } while (after);
    return all;
  }
}
