import { describeErrors, formatPath, heldVersionsOf, parseWith } from '@belay/messages';
import type { Batch, Held, Run, RunRequest } from '@belay/messages';
import { z } from 'zod';
import type { Agent } from './agent.ts';
import { Api } from './api.ts';
import { type BatchInputs, type BatchOptions, sendBatch } from './batches.ts';
import { isObject, refuse, requireKnownKeys } from './checks.ts';
import type { AgentClass, ClassAgent } from './classes/class-agent.ts';
import { agentsOf } from './classes/compile.ts';
import { type Instance, instanceOf } from './classes/instance.ts';
import { connect, type Connection, type ConnectionOptions } from './connection.ts';
import { ToolRegistry } from './registry.ts';
import { awaitResult, checkResultOptions, type ResultOptions } from './runs/await-result.ts';
import { RunFailedError } from './runs/errors.ts';
import { withInterrupt } from './runs/interrupts.ts';
import type { RunResult } from './runs/report.ts';
import { idOf, type RunRef, withRunId } from './runs/run-ref.ts';
import { type From, type Saved, SavedAgents } from './saved-agents.ts';
import type { Tool } from './tool.ts';
import { activeTraceparent } from './trace-context.ts';
import { reachOf } from './worker/reach.ts';
import { AgentWorkers } from './worker/agent-workers.ts';
import { Worker, WORKER_KEYS, type WorkerOptions } from './worker/worker.ts';

export interface BelayOptions extends ConnectionOptions {
  /**
   * Whether running an agent first saves it and serves its tools here. Default: true. Set it to
   * false in a program that only calls agents, and has a caller's key.
   */
  serve?: boolean;
  /** For the workers that `serve` starts. */
  worker?: Pick<WorkerOptions, 'concurrency' | 'onError'>;
  /** Told what whoever runs the program should know, as that a run waits for a person. Default: `console.warn`. */
  onNotice?(message: string): void;
}

/** On a data folder there are no other workers to share calls with, and each further claim costs a commit. */
const SOLE_WORKER_CONCURRENCY = 100;

const OPTION_KEYS: Record<keyof BelayOptions, true> = {
  url: true,
  key: true,
  tenant: true,
  data: true,
  config: true,
  serve: true,
  worker: true,
  onNotice: true,
  retrySeconds: true,
  fetch: true,
};

export type StartOptions = Omit<RunRequest, 'agent' | 'input' | 'held'> & {
  /** The W3C trace context that the run continues. Default: OpenTelemetry's active span. */
  traceparent?: string;
};
export type RunOptions = StartOptions & ResultOptions;

/** Runs agents and serves their tools, on a runtime inside this program or on a cluster. */
export class Belay extends Api implements AsyncDisposable {
  /** All that `serve` has been given. Of two agents' tools with one name, the first. */
  readonly tools = new ToolRegistry();
  protected readonly workers = new Set<Worker>();
  private readonly connection: Connection;
  private readonly draft = crypto.randomUUID();
  /** Whether others use the same Belay, so that running an agent must not change what they run. */
  protected isShared: boolean;
  private readonly notice: (message: string) => void;
  private readonly overridden = new Set<string>();
  private readonly saved = new SavedAgents((agent, from) => this.saveAgent(agent, { from }));
  /** @internal */
  readonly agentWorkers = new AgentWorkers(
    (assignment) => {
      const { concurrency = this.isShared ? undefined : SOLE_WORKER_CONCURRENCY, ...rest } =
        this.options.worker ?? {};
      return this.worker({ ...rest, concurrency, ...assignment });
    },
    (worker) => this.retire(worker),
  );

  constructor(options?: BelayOptions);
  /** @internal For `belay/testing`. */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- Users see only the first.
  constructor(options: BelayOptions, connection: Connection);
  constructor(
    private readonly options: BelayOptions = {},
    given?: Connection,
  ) {
    // A slip in `url` would start a runtime here, without the cluster's policy and budgets.
    requireKnownKeys(options, OPTION_KEYS);
    if (options.worker) requireKnownKeys(options.worker, { concurrency: true, onError: true });
    const { onNotice = (message) => console.warn(`Belay: ${message}`) } = options;
    const connection = given ?? connect(options, onNotice);
    super(connection.transport);
    this.connection = connection;
    this.isShared = !connection.folder;
    this.notice = onNotice;
  }

  /** Where other clients reach this Belay. A runtime inside this program takes a free port. */
  url(): Promise<string> {
    return this.transport.url();
  }

  /** Makes agents live, and serves their tools until `close()`. Runs that wait for those tools go on. */
  async serve(...given: (Agent | AgentClass)[]): Promise<void> {
    const agents = given.flatMap((one) => (typeof one === 'function' ? agentsOf(one) : one));
    await this.saveAndCover(agents, 'serve');
  }

  /** Resolves once the run is stored. It gets an id here, so that a retry starts no second run. */
  start(request: RunRequest): Promise<Run>;
  start<Input>(
    agent: Agent<Input> | string,
    input: NoInfer<Input>,
    options?: StartOptions,
  ): Promise<Run>;
  async start(
    agent: RunRequest | Agent | string,
    input?: unknown,
    { traceparent = activeTraceparent(), ...options }: StartOptions = {},
  ): Promise<Run> {
    if (typeof agent !== 'string' && (!isObject(agent) || 'models' in agent))
      refuse(
        'agent',
        "Give what defineAgent() gives, or a saved agent's name. For a class, use belay.instance().",
      );
    const send = (request: RunRequest): Promise<Run> =>
      this.transport.send('POST /v1/runs', {
        body: withRunId(request),
        headers: traceparent ? { traceparent } : {},
        isBulk: true,
      });
    if (typeof agent === 'string') return send({ ...options, agent, input } as RunRequest);
    if (!('definition' in agent)) return send(agent);

    if (agent.input) parseWith(z.object({ input: agent.input }), { input });
    const saved = await this.prepare(agent);
    const held = saved && this.heldFor(agent, saved);
    const run = await send({ ...options, agent: agent.name, input, held } as RunRequest);
    if (!saved || run.endedAt !== null) return run;
    // With an id, it may be a run that an earlier program left open.
    if (run.draft === held?.draft && Date.parse(run.createdAt) >= performance.timeOrigin)
      this.noteOverride(saved, run);
    else if (run.draft && run.draft !== held?.draft)
      this.agentWorkers.cover(agent, { draft: run.draft });
    return run;
  }

  /** Starts a run and waits for it. With the `id` of an earlier one, it waits for that. */
  async run<Input, Output, Tools extends Tool>(
    agent: Agent<Input, Output, Tools> | string,
    input: NoInfer<Input>,
    options: RunOptions = {},
  ): Promise<RunResult<Output, Tools>> {
    const { signal, timeoutSeconds, onApproval, onQuestion, onEvent, ...request } = options;
    checkResultOptions(options);
    const { folder } = this.connection;
    const { id } = withRunId({ id: request.id });
    let started: Promise<Run> | undefined;
    const work = async (): Promise<RunResult> => {
      await (started = this.start(agent, input, { ...request, id }));
      return awaitResult(this, id, options, this.notice);
    };
    // Nobody could ask for it again, and it would go on unseen at some later start.
    const abandon = async (): Promise<unknown> => {
      folder?.abandon(id);
      return started?.then(() => this.cancel(id)).then(() => this.wait(id));
    };
    const result = await (folder && request.id === undefined
      ? withInterrupt(abandon, work)
      : work());
    const schema = typeof agent === 'string' ? undefined : agent.output;
    const { data: output, error } = (await schema?.safeParseAsync(result.output)) ?? {
      data: result.output,
    };
    if (!error) return { ...result, output } as RunResult<Output, Tools>;
    const errors = error.issues.map(({ path, message }) => ({ path: formatPath(path), message }));
    const message = `The output fails a check that JSON Schema cannot express, so no repair was asked for. ${describeErrors(errors)}`;
    throw new RunFailedError('contract_violated', message, result);
  }

  /** Waits for a run that has been started, and gives or throws as `run` does. */
  async result(run: RunRef, options: ResultOptions = {}): Promise<RunResult> {
    checkResultOptions({ timeoutSeconds: options.timeoutSeconds });
    return awaitResult(this, idOf(run), options, this.notice);
  }

  /** Starts a run for each input, and resolves once all inputs are stored. With the `id` of an earlier batch, it repeats nothing. */
  async startBatch<Input>(
    agent: Agent<Input> | string,
    inputs: BatchInputs<NoInfer<Input>>,
    { id = `batch-${crypto.randomUUID()}`, ...options }: BatchOptions = {},
  ): Promise<Batch> {
    if (typeof agent === 'string')
      return sendBatch(this.transport, { ...options, id, agent }, inputs);
    if (agent.input && Array.isArray(inputs))
      parseWith(z.object({ inputs: z.array(agent.input) }), { inputs });
    const saved = await this.prepare(agent);
    const own = saved && this.heldFor(agent, saved);
    // A batch may outlast this program, so whichever sends it again has first claim on its calls.
    const held = own && { ...own, draft: own.draft && `batch ${id}` };
    if (held?.draft) this.agentWorkers.cover(agent, { draft: held.draft });
    return sendBatch(this.transport, { ...options, id, agent: agent.name, held }, inputs);
  }

  /** The instance of a class agent that lives on this thread. */
  instance<Members extends ClassAgent>(
    agentClass: AgentClass<Members>,
    threadId: string,
  ): Instance<Members> {
    if (!threadId) refuse('threadId', 'Give the id of the thread that keeps this instance.');
    const prepare = async (): Promise<void> =>
      void (await Promise.all(agentsOf(agentClass).map((agent) => this.prepare(agent))));
    return instanceOf(this, agentClass, threadId, prepare);
  }

  /** Serves these tools in this process. */
  worker(options: WorkerOptions): Worker {
    // A slip in `agents` would take every agent's calls.
    requireKnownKeys(options, WORKER_KEYS);
    const worker = new Worker(this.transport, options, (agent, input, inner) =>
      this.run(agent, input, inner),
    );
    this.workers.add(worker);
    return worker;
  }

  /** Lets running calls finish, and stops a runtime inside this program. Its open runs go on at the next start. */
  async close(): Promise<void> {
    await Promise.all([...this.workers].map((worker) => worker.stop()));
    await this.connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  protected retire(worker: Worker): void {
    void worker.retire().then(() => this.workers.delete(worker));
  }

  private async prepare(agent: Agent): Promise<Saved[] | undefined> {
    if (this.options.serve === false) return undefined;
    return this.saveAndCover([agent], this.isShared ? 'run' : 'serve');
  }

  private async saveAndCover(agents: Agent[], from: From): Promise<Saved[]> {
    for (const tool of agents.flatMap((agent) => this.agentWorkers.toolsOf(agent)))
      if (!this.tools.get(tool.definition.name)) this.tools.add(tool);
    const saved = await this.saved.save(agents, from);
    for (const agent of agents) this.agentWorkers.cover(agent, reachOf(saved, this.draft));
    return saved;
  }

  private heldFor(agent: Agent, saved: Saved[]): Held {
    const { draft } = reachOf(saved, this.draft);
    const tools = draft
      ? this.agentWorkers.toolsOf(agent).map(({ definition }) => definition.name)
      : undefined;
    return { agents: heldVersionsOf(saved), draft, tools };
  }

  private noteOverride(saved: Saved[], { agent, agentVersion }: Run): void {
    const own = saved.find(({ name }) => name === agent)?.version;
    const change = `${agent} runs as version ${agentVersion}, and not as version ${own}, which this program holds.`;
    if (own === agentVersion || this.overridden.has(change)) return;
    this.overridden.add(change);
    this.notice(`${change} An apply, a rollout or a rollback has chosen that.`);
  }
}
