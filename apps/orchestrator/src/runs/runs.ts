import type { Incoming, Refusal } from '@belay/bus';
import { Durable, type Host, JournalStorage } from '@belay/durable';
import { BelayError, type Bodies, canonicalJson } from '@belay/messages';
import type { AgentDefinition, RunFailed, RunRequest, SavedAgent, Task } from '@belay/messages';
import { digest, type Key } from '@belay/store';
import { placeSpan } from '@belay/telemetry';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Agents, describeMissing } from '../agents/agents.ts';
import { judgeCalls } from './gate.ts';
import type { RunEvent } from './machine/events.ts';
import type { RunInput } from './machine/inputs.ts';
import { runMachine } from './machine/run-machine.ts';
import type { RunState } from './machine/state.ts';

type Reply = Exclude<Bodies['runs'], RunFailed>;

/** The ways into a run's machine. */
@Injectable()
export class Runs {
  readonly journal: JournalStorage<RunState, RunEvent>;
  readonly host: Host<RunState, RunInput, RunEvent>;
  private readonly rotations = new LRUCache<string, number>({ max: 10_000 });

  constructor(
    private readonly durable: Durable,
    private readonly agents: Agents,
  ) {
    this.journal = new JournalStorage(durable.store, runMachine);
    this.host = durable.host(runMachine, this.journal);
  }

  async start(
    tenant: string,
    request: RunRequest,
    traceparent?: string,
  ): Promise<{ run: RunState; isNew: boolean }> {
    const key = { tenant, id: request.id ?? `run-${this.durable.clock.token()}` };
    const agent = await this.agents.get(tenant, request.agent, request.agentVersion);
    const { state, events } = await this.host.submit(
      key,
      this.startOf(key, request, agent, traceparent),
    );
    return { run: found(key, state), isNew: events.length > 0 };
  }

  async get(key: Key): Promise<RunState> {
    const cached = this.host.peek(key);
    return cached?.ending ? cached : found(key, await this.host.read(key));
  }

  async cancel(key: Key): Promise<RunState> {
    return found(key, (await this.host.submit(key, { type: 'cancel' })).state);
  }

  onTasks(batch: Incoming<Task>[]): Promise<Refusal[]> {
    return this.consume(batch, async ({ id: messageId, tenant, traceparent, body }) => {
      const { tenant: named, ...request } = body;
      const id = request.id ?? messageId;
      const agent = await this.agents.find(tenant, request.agent, request.agentVersion);
      return { id, input: this.startOf({ tenant, id }, request, agent, traceparent) };
    });
  }

  onReplies(batch: Incoming<Bodies['runs']>[]): Promise<Refusal[]> {
    const replies = batch.filter(
      (message): message is Incoming<Reply> => message.body.type !== 'run.failed',
    );
    return this.consume(replies, async ({ tenant, body }) => {
      const id = body.runId;
      if (body.type !== 'model.finished') return { id, input: body };
      if (body.outcome.kind !== 'answered') return { id, input: { ...body, verdicts: [] } };
      // The gate reads only what never changes in a run, so an old state will do.
      const run = this.host.peek({ tenant, id }) ?? (await this.host.read({ tenant, id }));
      const verdicts = run && !run.ending ? await judgeCalls(run, body.outcome.answer) : [];
      return { id, input: { ...body, verdicts } };
    });
  }

  private async consume<Message extends Incoming<unknown>>(
    batch: Message[],
    prepare: (message: Message) => Promise<{ id: string; input: RunInput }>,
  ): Promise<Refusal[]> {
    const routes = await Promise.all(batch.map(prepare));
    return this.host.consume(batch, (_message, i) => routes[i] as (typeof routes)[number]);
  }

  /** A run keeps to one order, so that its later turns find their cache and their reasoning. */
  private firstModelOf(tenant: string, { name, routing, models }: AgentDefinition): number {
    if (routing !== 'round_robin') return 0;
    const started = this.rotations.get(`${tenant}/${name}`) ?? 0;
    this.rotations.set(`${tenant}/${name}`, started + 1);
    return started % models.length;
  }

  private startOf(
    key: Key,
    request: RunRequest,
    agent: SavedAgent | undefined,
    traceparent?: string,
  ): RunInput {
    const { input, context = {}, user, labels = {} } = request;
    const head = {
      digest: digest(canonicalJson({ ...request, id: key.id })),
      agent: request.agent,
      agentVersion: agent?.version ?? null,
      user,
      labels,
      span: placeSpan(traceparent, this.durable.clock.token()),
      firstModel: agent ? this.firstModelOf(key.tenant, agent.definition) : 0,
    };
    if (agent) {
      return {
        type: 'start',
        first: { type: 'run.started', head, definition: agent.definition, input, context },
      };
    }
    const error = {
      code: 'agent_not_found',
      message: describeMissing(request.agent, request.agentVersion),
    } as const;
    return { type: 'start', first: { type: 'run.refused', head, error } };
  }
}

function found({ id }: Key, run: RunState | undefined): RunState {
  if (!run) throw new BelayError('not_found', `There is no run "${id}". Check its id.`);
  return run;
}
