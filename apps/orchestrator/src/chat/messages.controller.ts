import { CallerOf } from '@belay/access';
import { deriveId } from '@belay/durable';
import { disconnectSignal, idOf, Serves } from '@belay/http';
import {
  type AnswerOf,
  type Caller,
  canonicalJson,
  type ImportRequest,
  type MessagesQuery,
  type Run,
} from '@belay/messages';
import { Body, Controller, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { viewOf } from '../core/runs/run-view.ts';
import { RunWatch } from '../core/runs/run-watch.ts';
import { Starts } from '../core/runs/starts.ts';
import { Transcripts } from './transcripts.ts';

/** An import is quick, unless it waits in line. */
const IMPORT_WAIT_SECONDS = 5;

@Controller()
export class MessagesController {
  constructor(
    private readonly transcripts: Transcripts,
    private readonly starts: Starts,
    private readonly watch: RunWatch,
  ) {}

  @Serves('GET /v1/threads/:id/messages')
  async list(
    @CallerOf() caller: Caller,
    @Param('id', idOf('thread')) id: string,
    @Query() query: MessagesQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AnswerOf<'GET /v1/threads/:id/messages'>> {
    return (await this.transcripts.read(
      caller,
      id,
      query,
      disconnectSignal(reply),
    )) as AnswerOf<'GET /v1/threads/:id/messages'>;
  }

  /** It is a run that calls no model, so it takes its turn, is masked and is erased as any other. */
  @Serves('POST /v1/threads/:id/messages')
  async import(
    @CallerOf() caller: Caller,
    @Param('id', idOf('thread')) threadId: string,
    @Body() { agent, user, messages: input }: ImportRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    const request = { agent, user, input, threadId, whenBusy: 'queue' } as const;
    const id = deriveId('import', canonicalJson(request));
    const { run } = await this.starts.start(caller, { ...request, id }, reply, {
      thread: { isImport: true },
    });
    return viewOf(await this.watch.untilEnded(run, IMPORT_WAIT_SECONDS, disconnectSignal(reply)));
  }
}
