import { Durable } from '@belay/durable';
import { failureOf, freeBodyRoom, sendVendorError } from '@belay/http';
import { BelayError, type Vendor, type VendorRequest } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Hearing } from '../../core/events/hearing.ts';
import { TextWatch } from '../../core/events/text-watch.ts';
import type { Reply } from '../../core/machine/client/client-state.ts';
import type { EndedRun, RunState } from '../../core/machine/state.ts';
import type { Api, Ask, Opening, Shown } from '../apis/api.ts';
import { embeddingsOf } from '../apis/embeddings.ts';
import type { Turn } from '../entrance.ts';
import { Exchanges, type Onlooker } from '../exchanges.ts';
import { failureOfEnd, Unanswered } from '../failures.ts';
import type { Visit } from '../visit.ts';
import { ModelTurns } from './model-turns.ts';
import { Relay, thoughtsOf } from './relay.ts';
import { ReplyStream } from './reply-stream.ts';

function shownOf({ answers, ...reply }: Reply, api: Api): Shown {
  return { ...reply, thoughts: answers.slice(-1).flatMap((last) => thoughtsOf(last, api.name)) };
}

/** Any other error is left to the filter. */
function refuse(response: FastifyReply, vendor: Vendor, error: unknown): void {
  if (!(error instanceof Unanswered)) throw error;
  sendVendorError(response, vendor, error.failure);
}

/** Answers a request to a model, whole or as a stream. */
@Injectable()
export class ModelReplies {
  constructor(
    private readonly durable: Durable,
    private readonly turns: ModelTurns,
    private readonly exchanges: Exchanges,
    private readonly text: TextWatch,
  ) {}

  async answer(
    visit: Visit,
    api: Api,
    body: VendorRequest,
    ask: Ask,
    response: FastifyReply,
  ): Promise<void> {
    const turn = this.turns.turnOf(visit, await this.turns.targetOf(visit, body.model), ask);
    const openingOf = (runId: string, number: number): Opening => {
      const createdAt = Math.floor(this.durable.clock.now() / 1000);
      return { runId, number, model: body.model, createdAt, body };
    };
    try {
      if (ask.isStreamed) return await this.stream(visit, turn, api, openingOf, response);
      const { run, reply } = await this.exchange(visit, turn, response);
      void response.send(api.whole(openingOf(run.id, reply.number), shownOf(reply, api)));
    } catch (error) {
      refuse(response, api.vendor, error);
    }
  }

  /** Each of `asks` is a turn of one run. */
  async embed(
    visit: Visit,
    body: VendorRequest,
    asks: Ask[],
    response: FastifyReply,
  ): Promise<void> {
    const target = await this.turns.targetOf(visit, body.model);
    const replies: Reply[] = [];
    let { name } = visit;
    try {
      for (const ask of asks) {
        const keepsOpen = visit.name !== undefined || ask !== asks.at(-1);
        const turn = this.turns.turnOf(visit, target, ask, keepsOpen);
        const { run, reply } = await this.exchange({ ...visit, name }, turn, response);
        name ??= run.id;
        replies.push(reply);
      }
      void response.send(embeddingsOf(body, replies));
    } catch (error) {
      refuse(response, 'openai', error);
    }
  }

  private async stream(
    visit: Visit,
    turn: Turn,
    api: Api,
    openingOf: (runId: string, number: number) => Opening,
    response: FastifyReply,
  ): Promise<void> {
    let open: { stream: ReplyStream; relay: Relay; hearing?: Hearing } | undefined;
    const begin = (run: RunState): void => {
      const { request, reply } = run.client ?? {};
      const number = (reply?.number ?? -1) + Number(request !== undefined);
      const stream = new ReplyStream(response, api, openingOf(run.id, number));
      const hearing = (request ?? reply)?.isLive ? this.text.listen(run) : undefined;
      open = { stream, hearing, relay: new Relay(api.name, stream, hearing) };
    };
    try {
      const onlooker: Onlooker = {
        begin,
        see: (run) => open?.relay.see(run),
        more: () => open?.hearing?.more(),
      };
      const { reply } = await this.exchange(visit, turn, response, onlooker);
      open?.relay.finish(reply);
      open?.stream.end({ ...reply, thoughts: [] });
    } catch (error) {
      if (!open?.stream.hasBegun) throw error;
      if (!(error instanceof Unanswered || error instanceof BelayError))
        this.durable.log.error({ err: error }, 'a request failed');
      open.stream.fail(error instanceof Unanswered ? error.failure : failureOf(error));
    } finally {
      open?.hearing?.close();
      open?.stream.close();
    }
  }

  private async exchange(
    visit: Visit,
    turn: Turn,
    response: FastifyReply,
    onlooker?: Onlooker,
  ): Promise<{ run: RunState; reply: Reply }> {
    const begin = (run: RunState): void => {
      response.header('belay-run', run.id);
      freeBodyRoom(response);
      onlooker?.begin(run);
    };
    const { run, reply } = await this.exchanges.take(visit, turn, { ...onlooker, begin });
    if (!reply) throw new Unanswered(failureOfEnd(run as EndedRun));
    return { run, reply };
  }
}
