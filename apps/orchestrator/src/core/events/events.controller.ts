import { CallerOf } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import {
  type Caller,
  closedObject,
  endUserOf,
  EventSeq,
  type EventsQuery,
  type Page,
  parseWith,
  type ResultQuery,
  type RunEvent,
  type RunWithEvents,
} from '@belay/messages';
import { Controller, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { RunState } from '../machine/state.ts';
import { RunWatch } from '../runs/run-watch.ts';
import { Runs } from '../runs/runs.ts';
import { eventsForUser } from '../users/user-events.ts';
import { viewFor } from '../users/user-view.ts';
import { EventFeed, type LiveEvent } from './event-feed.ts';
import { KEEP_ALIVE, readerOf, sendEvents } from './event-stream.ts';

const Resume = closedObject({ 'Last-Event-ID': EventSeq });

async function* asServerSentEvents(batches: AsyncIterable<LiveEvent[]>): AsyncGenerator<string> {
  let hasSent = false;
  for await (const events of batches) {
    if (events.length === 0 && hasSent) continue;
    hasSent = true;
    const frames = events.map(
      (event) =>
        `${'seq' in event ? `id: ${event.seq}\n` : ''}event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
    );
    yield frames.join('') || KEEP_ALIVE;
  }
}

const pageFor = (caller: Caller, run: RunState, page: Page<RunEvent>): Page<RunEvent> =>
  endUserOf(caller) === undefined ? page : { ...page, items: eventsForUser(run, page.items) };

@Controller()
export class EventsController {
  constructor(
    private readonly runs: Runs,
    private readonly feed: EventFeed,
    private readonly watch: RunWatch,
  ) {}

  @Serves('GET /v1/runs/:id/result')
  async result(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Query() query: ResultQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const reader = readerOf(reply);
    const found = await this.runs.get(caller, id);
    // The run is read first, so that its events reach at least as far as it does.
    const run = viewFor(caller, await this.watch.untilHalted(found, query.wait, reader.signal));
    await this.feed.list(
      { tenant: caller.tenant, id },
      query,
      reader,
      async (events) =>
        await reply.send({ run, events: pageFor(caller, found, events) } satisfies RunWithEvents),
    );
  }

  @Serves('GET /v1/runs/:id/events')
  async events(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Query() query: EventsQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const key = { tenant: caller.tenant, id };
    const run = await this.runs.get(caller, id);
    const { accept, 'last-event-id': lastEventId = query.after } = reply.request.headers;
    const reader = readerOf(reply);
    if (!accept?.includes('text/event-stream'))
      return this.feed.list(
        key,
        query,
        reader,
        async (page) => await reply.send(pageFor(caller, run, page)),
      );

    const after = parseWith(Resume, { 'Last-Event-ID': lastEventId })['Last-Event-ID'];
    const isForUser = endUserOf(caller) !== undefined;
    await sendEvents(
      reply,
      asServerSentEvents(this.feed.follow(run, after, reader, { isForUser })),
    );
  }
}
