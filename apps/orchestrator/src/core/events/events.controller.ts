import { pipeline } from 'node:stream/promises';
import { CallerOf } from '@belay/access';
import { disconnectSignal, idOf, Serves } from '@belay/http';
import {
  type Caller,
  closedObject,
  EventSeq,
  type EventsQuery,
  parseWith,
  type ResultQuery,
  type RunWithEvents,
} from '@belay/messages';
import { Controller, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { viewOf } from '../runs/run-view.ts';
import { RunWatch } from '../runs/run-watch.ts';
import { Runs } from '../runs/runs.ts';
import { EventFeed, type LiveEvent, type Reader } from './event-feed.ts';

const KEEP_ALIVE_MS = 5000;
const KEEP_ALIVE = ': waiting\n\n';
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

const readerOf = (reply: FastifyReply): Reader => ({
  signal: disconnectSignal(reply),
  hangUp: () => void reply.raw.destroy(),
});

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
    const run = viewOf(await this.watch.untilHalted(found, query.wait, reader.signal));
    await this.feed.list(
      { tenant: caller.tenant, id },
      query,
      reader,
      async (events) => await reply.send({ run, events } satisfies RunWithEvents),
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
      return this.feed.list(key, query, reader, async (page) => await reply.send(page));

    const after = parseWith(Resume, { 'Last-Event-ID': lastEventId })['Last-Event-ID'];
    const events = this.feed.follow(run, after, reader);
    reply
      .hijack()
      .raw.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
    const { raw } = reply;
    const beat = setInterval(
      () => raw.writableEnded || raw.writableNeedDrain || raw.write(KEEP_ALIVE),
      KEEP_ALIVE_MS,
    );
    // Whichever side broke, the reader sees a cut stream and resumes from its last id.
    await pipeline(asServerSentEvents(events), raw).catch(() => undefined);
    clearInterval(beat);
  }
}
