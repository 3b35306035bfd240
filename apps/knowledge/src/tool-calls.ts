import { commandTo, type Incoming, spansTo } from '@belay/bus';
import { Durable } from '@belay/durable';
import {
  BelayError,
  EMPTY_TALLY,
  payerOf,
  KNOWLEDGE_TOOLS as TOOLS,
  type KnowledgeCall,
  MemoryRequest,
  parseWith,
  type Passage,
  type ToolOutcome,
} from '@belay/messages';
import { ATTRIBUTE, idsOfRun, placeSpan, spanAt, traceparentOf } from '@belay/telemetry';
import { Injectable } from '@nestjs/common';
import PQueue from 'p-queue';
import { Collections } from './collections/collections.ts';
import type { Payer } from './embedding/embedder.ts';
import { Memories } from './memories/memories.ts';

const MAX_RUNNING = 64;
const MAX_QUEUED = 10_000;

/** Answers runs' calls outside the handler. A run that gets no answer asks again. */
@Injectable()
export class ToolCalls {
  private readonly queue = new PQueue({ concurrency: MAX_RUNNING });
  private readonly inFlight = new Set<string>();

  constructor(
    private readonly durable: Durable,
    private readonly memories: Memories,
    private readonly collections: Collections,
  ) {}

  /** It must not wait for room: the embeddings that would make some come by the same topic. */
  take(message: Incoming<KnowledgeCall>): void {
    const { tenant, traceparent, body } = message;
    const key = `${tenant}/${body.id}`;
    if (this.inFlight.has(key) || this.queue.size >= MAX_QUEUED) return;
    this.inFlight.add(key);
    const ids = idsOfRun({ runId: body.runId, traceparent });
    void this.queue
      .add(async () => this.durable.isStopped() || this.answer(message))
      .catch((err: unknown) =>
        this.durable.log.warn({ err, tenant, ...ids }, 'a call was not answered'),
      )
      .finally(() => this.inFlight.delete(key));
  }

  private async answer({ tenant, traceparent, body }: Incoming<KnowledgeCall>): Promise<void> {
    const { id, runId, job } = body;
    const start = this.durable.clock.now();
    const place = placeSpan(traceparent, `retrieval ${id}`);
    const { agent, via, labels, knowledge } = job;
    const payer: Payer = {
      tenant,
      agent,
      via,
      user: payerOf(job),
      labels,
      hidden: knowledge.hidden,
      spent: EMPTY_TALLY,
      run: { id: runId, commandId: id, traceparent: traceparentOf(place), teams: knowledge.teams },
    };
    const outcome = await this.resultOf(payer, body).then(
      (result): ToolOutcome => ({ kind: 'succeeded', result }),
      (error: unknown): ToolOutcome => {
        if (!(error instanceof BelayError) || error.code === 'unavailable') throw error;
        return { kind: 'failed', message: error.message };
      },
    );
    const found =
      job.tool === TOOLS.search && outcome.kind === 'succeeded' && (outcome.result as Passage[]);
    const span = spanAt(place, 'knowledge', {
      name: job.tool === TOOLS.search ? 'retrieval' : 'memory',
      start,
      end: this.durable.clock.now(),
      attributes: {
        [ATTRIBUTE.operation]: job.tool === TOOLS.search ? 'retrieval' : undefined,
        [ATTRIBUTE.outcome]: outcome.kind,
        [ATTRIBUTE.sources]: found
          ? JSON.stringify(found.map((one) => `${one.collection}/${one.document}#${one.chunk}`))
          : undefined,
      },
    });
    await this.durable.send([
      commandTo(
        'tools',
        { tenant, traceparent },
        { type: 'tool.report', id, runId, outcome, spent: payer.spent },
      ),
      spansTo({ tenant, runId }, [span]),
    ]);
  }

  /** The scope is the run's. No argument can name another. */
  private async resultOf(payer: Payer, { id: by, job }: KnowledgeCall): Promise<unknown> {
    const { tool, agent, knowledge } = job;
    const { id, query, text, importance } = job.arguments as Record<
      'id' | 'query' | 'text',
      string
    > & { importance?: number };
    const scope = { agent, user: knowledge.user };
    const written = () => parseWith(MemoryRequest, { ...scope, text, importance });
    switch (tool) {
      case TOOLS.search:
        return (
          await this.collections.search(payer, knowledge.collections ?? [], query, knowledge.limit)
        ).items;
      case TOOLS.recall:
        return (
          await this.memories.recall(
            payer,
            { ...scope, query, limit: knowledge.limit },
            { fills: true },
          )
        ).items;
      case TOOLS.remember:
        return this.memories.remember(payer, written(), by);
      case TOOLS.update:
        return this.memories.update(payer, id, written(), by);
      default:
        return this.memories.forget(payer.tenant, scope, id);
    }
  }
}
