import type {
  AgentDefinition,
  AgentVersion,
  Approval,
  ApprovalsQuery,
  Budget,
  BudgetDefinition,
  BudgetEvent,
  ListQuery,
  ModelHealth,
  Resumed,
  RunFilter,
  Decision,
  Page,
} from '@belay/messages';
import type { Run, RunEvent, RunRequest, SpendPage, SpendQuery, Trace } from '@belay/messages';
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

const budgetPath = (name: string): string => `/v1/budgets/${encodeURIComponent(name)}`;

/** A client of the REST API. A refusal is thrown as a BelayError. A failed run is no refusal. */
export class Belay {
  private readonly transport: Transport;

  constructor(connection: Connection) {
    this.transport = new Transport(connection);
  }

  saveAgent(agent: Agent): Promise<AgentVersion> {
    const tools = agent.tools?.map((tool) => ('definition' in tool ? tool.definition : tool));
    return this.transport.send('PUT', `/v1/agents/${encodeURIComponent(agent.name)}`, {
      body: { ...agent, tools },
    });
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
  async resumeAll(filter: RunFilter): Promise<Resumed['items']> {
    const resumed: Resumed['items'] = [];
    let after: string | undefined;
    do {
      const { items, next } = await this.transport.send<Resumed>('POST', '/v1/runs/resume', {
        body: { ...filter, after },
      });
      resumed.push(...items);
      after = next ?? undefined;
    } while (after);
    return resumed;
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

  /** For the admin key. */
  models(): Promise<Page<ModelHealth>> {
    return this.transport.send('GET', '/v1/models');
  }

  /** Starts to serve these tools in this process. */
  worker(options: WorkerOptions): Worker {
    return new Worker(this.transport, options);
  }
}
