import type { Approval, File, Page, Rollout, Run } from '@belay/messages';
import type * as api from '@belay/messages';
import type { z } from 'zod';
import { type Agent, type AgentData, toolData } from './agent.ts';
import type { RunEvent, StreamEvent } from './runs/events.ts';
import { idOf, type RunRef, withRunId } from './runs/run-ref.ts';
import { streamOf, type StreamOptions } from './runs/stream.ts';
import {
  awaitBatch,
  type BatchRef,
  type BatchResult,
  type BatchWaitOptions,
  resultsOf,
} from './batches.ts';
import { chatHandler, type ChatOptions } from './chat-handler.ts';
import { Experiments } from './experiments.ts';
import type { Tool } from './tool.ts';
import { Collections, Memories } from './knowledge.ts';
import { PLAIN_METHODS } from './plain-methods.ts';
import { withRoutes } from './route-methods.ts';

/** Under the time after which a connection counts as silent. */
const LONG_POLL_SECONDS = 8;

/** Where a tool may also be what `tool()` gives. */
type LooseAgentData = Omit<AgentData, 'tools'> & {
  tools?: (Tool | NonNullable<AgentData['tools']>[number])[];
};

async function sweep<Item>(pageAfter: (after?: string) => Promise<Page<Item>>): Promise<Item[]> {
  const all: Item[] = [];
  let after: string | undefined;
  do {
    const { items, next } = await pageAfter(after);
    all.push(...items);
    after = next ?? undefined;
  } while (after);
  return all;
}

/** The REST API. A refusal is thrown as a BelayError. A failed run is no refusal. */
export abstract class Api extends withRoutes(PLAIN_METHODS) {
  /** With a `percent` it takes that share of new runs, and the live version keeps the rest. */
  saveAgent(
    agent: Agent | LooseAgentData,
    query: api.SaveAgentQuery = {},
  ): Promise<api.AgentVersion> {
    const body =
      'definition' in agent ? agent.definition : { ...agent, tools: agent.tools?.map(toolData) };
    return this.transport.send('PUT /v1/agents/:name', { subject: agent.name, body, query });
  }

  rollBack(agent: string, version?: number): Promise<Rollout> {
    return this.transport.send('POST /v1/agents/:name/rollback', {
      subject: agent,
      body: { version },
    });
  }

  /** Resolves when the run has ended, however long that takes. */
  async wait(run: RunRef, { signal }: { signal?: AbortSignal } = {}): Promise<Run> {
    const request = {
      subject: idOf(run),
      query: { wait: LONG_POLL_SECONDS },
      waitSeconds: LONG_POLL_SECONDS,
      signal,
    };
    for (;;) {
      const now = await this.transport.send('GET /v1/runs/:id', request);
      if (now.endedAt !== null) return now;
    }
  }

  /** `questionId` is in the run's `waitingFor`. */
  answer(run: RunRef, questionId: string, answer: unknown): Promise<Run> {
    return this.transport.send('POST /v1/runs/:id/answers', {
      subject: idOf(run),
      body: { questionId, answer },
    });
  }

  /** The run keeps it until it waits for it. One `id` is taken once. */
  sendEvent(
    run: RunRef,
    name: string,
    data?: unknown,
    { id = crypto.randomUUID() }: { id?: string } = {},
  ): Promise<Run> {
    return this.transport.send('POST /v1/runs/:id/events', {
      subject: idOf(run),
      body: { name, data, id },
    });
  }

  /** Resumes every failed run that matches and has not been resumed. */
  resumeAll(filter: api.RunFilter): Promise<api.Resumed['items']> {
    return sweep((after) =>
      this.transport.send('POST /v1/runs/resume', { body: { ...filter, after } }),
    );
  }

  cancelAll(filter: Omit<api.CancelRequest, 'after' | 'limit'>): Promise<{ id: string }[]> {
    return sweep((after) =>
      this.transport.send('POST /v1/runs/cancel', { body: { ...filter, after } }),
    );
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
    return this.transport.send('GET /v1/runs', { query: { ...query, label } });
  }

  /** Resolves when none of its inputs is open, however long that takes. */
  waitForBatch(batch: BatchRef, options: BatchWaitOptions = {}): Promise<api.Batch> {
    return awaitBatch(this.transport, batch, options);
  }

  /** The latest result for each input, in order. It holds one page at a time. */
  batchResults<Output = unknown>(batch: BatchRef): AsyncGenerator<BatchResult<Output>> {
    return resultsOf(this.transport, batch);
  }

  /** Starts a run whose tools are stubbed, and whose agent may be a draft. */
  trial(request: z.input<typeof api.TrialRequest>): Promise<Run> {
    return this.transport.send('POST /v1/trials', { body: withRunId(request) });
  }

  /** Starts a run that goes on from a step of an ended one, and makes none of its calls again. */
  fork(run: RunRef, request: z.input<typeof api.ForkRequest> = {}): Promise<Run> {
    return this.transport.send('POST /v1/runs/:id/fork', {
      subject: idOf(run),
      body: withRunId(request),
    });
  }

  get experiments(): Experiments {
    return new Experiments(this.transport);
  }

  events(run: RunRef, query: { after?: string; limit?: number } = {}): Promise<Page<RunEvent>> {
    return this.transport.send('GET /v1/runs/:id/events', { subject: idOf(run), query }) as Promise<
      Page<RunEvent>
    >;
  }

  /** @internal The run and its next events. With `waits`, once it has ended or waits for the outside, or after a while. */
  progress(
    run: RunRef,
    { after, waits, signal }: { after: number; waits: boolean; signal?: AbortSignal },
  ): Promise<api.RunWithEvents> {
    const waitSeconds = waits ? LONG_POLL_SECONDS : 0;
    const query = { after, limit: 1000, wait: waitSeconds };
    return this.transport.send('GET /v1/runs/:id/result', {
      subject: idOf(run),
      query,
      waitSeconds,
      signal,
    });
  }

  /** All events of a run until it ends, with the model's text as it comes. It reconnects by itself. */
  stream(run: RunRef, options: StreamOptions = {}): AsyncGenerator<StreamEvent> {
    return streamOf(this.transport, idOf(run), options);
  }

  trace(run: RunRef): Promise<api.Trace>;
  trace(run: RunRef, query: api.TraceQuery): Promise<object>;
  trace(run: RunRef, query?: api.TraceQuery): Promise<object> {
    return this.transport.send('GET /v1/runs/:id/trace', { subject: idOf(run), query });
  }

  /** `waitSeconds` is for one that a run's events have only just named. */
  approval(
    id: string,
    { waitSeconds, signal }: { waitSeconds?: number; signal?: AbortSignal } = {},
  ): Promise<Approval> {
    return this.transport.send('GET /v1/approvals/:id', {
      subject: id,
      query: { wait: waitSeconds },
      waitSeconds,
      signal,
    });
  }

  /** The trigger gets an id here, so that a retry starts no second run. */
  triggerSchedule(name: string, request: api.ScheduleTrigger = {}): Promise<api.ScheduleTick> {
    const body = { ...request, id: request.id ?? crypto.randomUUID() };
    return this.transport.send('POST /v1/schedules/:name/trigger', { subject: name, body });
  }

  createKey(request: z.input<typeof api.KeyRequest>): Promise<api.NewKey> {
    const body = { ...request, requestId: request.requestId ?? crypto.randomUUID() };
    return this.transport.send('POST /v1/keys', { body });
  }

  /** A thread's latest messages, oldest first, as its user may read them. */
  messages(
    threadId: string,
    query?: { after?: string; limit?: number },
  ): Promise<Page<api.ChatMessage>>;
  messages<Message = unknown>(
    threadId: string,
    query: Partial<api.MessagesQuery>,
  ): Promise<Page<Message>>;
  messages(threadId: string, query: Partial<api.MessagesQuery> = {}): Promise<Page<unknown>> {
    return this.transport.send('GET /v1/threads/:id/messages', {
      subject: threadId,
      query,
      waitSeconds: query.wait,
    });
  }

  /** Gives the result of a call that finishes later. Its token is all that this takes. */
  async finishCall(token: string, outcome: api.LaterResult): Promise<void> {
    const headers = { authorization: `Bearer ${token}` };
    await this.transport.send('POST /v1/tool-results', { body: outcome, headers });
  }

  /** A handler from `Request` to `Response`, for a chat whose browser talks to your own route. */
  chatHandler(
    agent: string | { name: string },
    options: ChatOptions,
  ): (request: Request) => Promise<Response> {
    return chatHandler(this.transport, typeof agent === 'string' ? agent : agent.name, options);
  }

  modelRetirement(model: string): Promise<api.ModelRetirement> {
    return this.transport.send('GET /v1/models/retirement', { query: { model } });
  }

  /** The bytes of a file that a run has stored. */
  async readFile({ id = '' }: Pick<File, 'id'>): Promise<Uint8Array> {
    const { data } = await this.transport.send('GET /v1/files/:id', { subject: id });
    return Buffer.from(data, 'base64');
  }

  get memories(): Memories {
    return new Memories(this.transport);
  }

  get collections(): Collections {
    return new Collections(this.transport);
  }

  /** For the admin key. Gives the tenant's first key. */
  createTenant(id: string): Promise<api.NewTenant> {
    return this.transport.send('POST /v1/tenants', { body: { id } });
  }

  /** JSON Lines, for `belay audit verify`. */
  exportAudit(query: { after?: number } = {}): Promise<ReadableStream<Uint8Array>> {
    return this.transport.open('GET /v1/audit/export', { query });
  }

  eraseAudit(runId: string): Promise<{ erased: number }> {
    return this.transport.send('POST /v1/audit/erase', { body: { runId } });
  }
}
