import type {
  Action,
  ActionsQuery,
  AgentDefinition,
  AgentDiff,
  AgentVersion,
  ApiKey,
} from '@belay/messages';
import type {
  Approval,
  ApprovalsQuery,
  Budget,
  BudgetDefinition,
  BudgetEvent,
} from '@belay/messages';
import type { CancelRequest, Decision, DiffQuery, DryRun, DryRunRequest } from '@belay/messages';
import type {
  KeyRequest,
  ListedVersion,
  ListQuery,
  ModelHealth,
  NewKey,
  Page,
} from '@belay/messages';
import type {
  Pause,
  PauseRequest,
  Resumed,
  Rollout,
  Run,
  RunEvent,
  RunFilter,
} from '@belay/messages';
import type { RunRequest, RunsQuery, RunSummary, SpendPage, SpendQuery } from '@belay/messages';
import type { TenantPolicy, Trace } from '@belay/messages';
import type { z } from 'zod';
import type { Tool } from './tool.ts';
import { type Connection, Transport } from './transport.ts';
import { Worker, type WorkerOptions } from './worker/worker.ts';

/** Short of the idle limit of most proxies. */
const LONG_POLL_SECONDS = 50;

type AgentData = z.input<typeof AgentDefinition>;

/** An agent as in YAML, where a tool may also be what `tool()` gives. */
export type Agent = Omit<AgentData, 'tools'> & {
  tools?: (Tool | NonNullable<AgentData['tools']>[number])[];
};

const runPath = (id: string): string => `/v1/runs/${encodeURIComponent(id)}`;

const agentPath = (name: string): string => `/v1/agents/${encodeURIComponent(name)}`;

const budgetPath = (name: string): string => `/v1/budgets/${encodeURIComponent(name)}`;

/** A client of the REST API. A refusal is thrown as a BelayError. A failed run is no refusal. */
export class Belay {
  private readonly transport: Transport;

  constructor(connection: Connection) {
    this.transport = new Transport(connection);
  }

  /** With a `percent` it takes that share of new runs, and the live version keeps the rest. */
  saveAgent(agent: Agent, query: { percent?: number } = {}): Promise<AgentVersion> {
    const tools = agent.tools?.map((tool) => ('definition' in tool ? tool.definition : tool));
    return this.transport.send('PUT', agentPath(agent.name), { body: { ...agent, tools }, query });
  }

  versions(agent: string, query: Partial<ListQuery> = {}): Promise<Page<ListedVersion>> {
    return this.transport.send('GET', `${agentPath(agent)}/versions`, { query });
  }

  diff(agent: string, query: DiffQuery = {}): Promise<AgentDiff> {
    return this.transport.send('GET', `${agentPath(agent)}/diff`, { query });
  }

  rollOut(agent: string, rollout: Rollout): Promise<Rollout> {
    return this.transport.send('PUT', `${agentPath(agent)}/rollout`, { body: rollout });
  }

  rollBack(agent: string, version?: number): Promise<Rollout> {
    return this.transport.send('POST', `${agentPath(agent)}/rollback`, { body: { version } });
  }

  /** Resolves once the run is stored. It gets an id here, so that a retry starts no second run. */
  start(request: RunRequest): Promise<Run> {
    const body = { ...request, id: request.id ?? `run-${crypto.randomUUID()}` };
    return this.transport.send('POST', '/v1/runs', { body });
  }

  get(runId: string): Promise<Run> {
    return this.transport.send('GET', runPath(runId));
  }

  /** Resolves when the run has ended, however long that takes. */
  async wait(runId: string, { signal }: { signal?: AbortSignal } = {}): Promise<Run> {
    const request = { query: { wait: LONG_POLL_SECONDS }, waitSeconds: LONG_POLL_SECONDS, signal };
    for (;;) {
      const run = await this.transport.send<Run>('GET', runPath(runId), request);
      if (run.endedAt !== null) return run;
    }
  }

  /** The run ends once its open calls are withdrawn, which may be after this resolves. */
  cancel(runId: string): Promise<Run> {
    return this.transport.send('POST', `${runPath(runId)}/cancel`);
  }

  /** Gives the one new run that goes on where a failed one stopped. */
  resume(runId: string): Promise<Run> {
    return this.transport.send('POST', `${runPath(runId)}/resume`);
  }

  /** Resumes every failed run that matches and has not been resumed. */
  resumeAll(filter: RunFilter): Promise<Resumed['items']> {
    return this.sweep('/v1/runs/resume', filter);
  }

  cancelAll(filter: Omit<CancelRequest, 'after' | 'limit'>): Promise<{ id: string }[]> {
    return this.sweep('/v1/runs/cancel', filter);
  }

  /** Newest first. */
  runs({
    labels = {},
    ...query
  }: RunFilter & Partial<Pick<RunsQuery, 'status' | 'after' | 'limit'>> = {}): Promise<
    Page<RunSummary>
  > {
    const label = Object.entries(labels).map((pair) => pair.join(':'));
    return this.transport.send('GET', '/v1/runs', { query: { ...query, label } });
  }

  events(runId: string, query: { after?: string; limit?: number } = {}): Promise<Page<RunEvent>> {
    return this.transport.send('GET', `${runPath(runId)}/events`, { query });
  }

  trace(runId: string): Promise<Trace> {
    return this.transport.send('GET', `${runPath(runId)}/trace`);
  }

  approvals(query: Partial<ApprovalsQuery> = {}): Promise<Page<Approval>> {
    return this.transport.send('GET', '/v1/approvals', { query });
  }

  decide(approvalId: string, decision: Decision): Promise<Approval> {
    return this.transport.send('POST', `/v1/approvals/${encodeURIComponent(approvalId)}/decision`, {
      body: decision,
    });
  }

  spend(query: Partial<Omit<SpendQuery, 'format'>> = {}): Promise<SpendPage> {
    return this.transport.send('GET', '/v1/spend', { query });
  }

  saveBudget(name: string, definition: z.input<typeof BudgetDefinition>): Promise<Budget> {
    return this.transport.send('PUT', budgetPath(name), { body: definition });
  }

  budget(name: string, query: { user?: string } = {}): Promise<Budget> {
    return this.transport.send('GET', budgetPath(name), { query });
  }

  budgets(query: Partial<ListQuery> = {}): Promise<Page<Budget>> {
    return this.transport.send('GET', '/v1/budgets', { query });
  }

  budgetEvents(name: string, query: Partial<ListQuery> = {}): Promise<Page<BudgetEvent>> {
    return this.transport.send('GET', `${budgetPath(name)}/events`, { query });
  }

  deleteBudget(name: string): Promise<Budget> {
    return this.transport.send('DELETE', budgetPath(name));
  }

  policy(): Promise<TenantPolicy> {
    return this.transport.send('GET', '/v1/policy');
  }

  savePolicy(policy: z.input<typeof TenantPolicy>): Promise<TenantPolicy> {
    return this.transport.send('PUT', '/v1/policy', { body: policy });
  }

  dryRun(call: z.input<typeof DryRunRequest>): Promise<DryRun> {
    return this.transport.send('POST', '/v1/policy/dry-run', { body: call });
  }

  /** Resolves once it holds in every process. */
  pause(request: PauseRequest): Promise<Pause> {
    return this.transport.send('POST', '/v1/pauses', { body: request });
  }

  pauses(): Promise<Page<Pause>> {
    return this.transport.send('GET', '/v1/pauses');
  }

  lift(pauseId: string): Promise<Pause> {
    return this.transport.send('DELETE', `/v1/pauses/${encodeURIComponent(pauseId)}`);
  }

  /** If an answer is lost, the repeat makes a second key, and nobody knows the first. */
  createKey(request: z.input<typeof KeyRequest>): Promise<NewKey> {
    return this.transport.send('POST', '/v1/keys', { body: request });
  }

  keys(query: Partial<ListQuery> = {}): Promise<Page<ApiKey>> {
    return this.transport.send('GET', '/v1/keys', { query });
  }

  revokeKey(keyId: string): Promise<ApiKey> {
    return this.transport.send('DELETE', `/v1/keys/${encodeURIComponent(keyId)}`);
  }

  actions(query: Partial<Omit<ActionsQuery, 'format'>> = {}): Promise<Page<Action>> {
    return this.transport.send('GET', '/v1/audit/actions', { query });
  }

  /** For the admin key. */
  models(): Promise<Page<ModelHealth>> {
    return this.transport.send('GET', '/v1/models');
  }

  /** Starts to serve these tools in this process. */
  worker(options: WorkerOptions): Worker {
    return new Worker(this.transport, options);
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
