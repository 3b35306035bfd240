import { CallerOf } from '@belay/access';
import { disconnectSignal, freeBodyRoom, idOf, Serves } from '@belay/http';
import {
  BelayError,
  type Caller,
  type Run,
  type RunRequest,
  type WaitQuery,
} from '@belay/messages';
import { Body, Controller, Headers, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { RunState } from '../machine/state.ts';
import { Threads } from '../threads/threads.ts';
import { RunQuota } from './run-quota.ts';
import { viewOf } from './run-view.ts';
import { RunWatch } from './run-watch.ts';
import { Runs } from './runs.ts';
import { StartTurns } from './start-turns.ts';

@Controller()
export class RunsController {
  constructor(
    private readonly runs: Runs,
    private readonly watch: RunWatch,
    private readonly threads: Threads,
    private readonly quota: RunQuota,
    private readonly turns: StartTurns,
  ) {}

  @Serves('POST /v1/runs')
  async start(
    @CallerOf() caller: Caller,
    @Body() request: RunRequest,
    @Query() query: WaitQuery,
    @Headers('traceparent') traceparent: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    const starter = request.threadId === undefined ? this.runs : this.threads;
    const { run, isNew } = await this.turns.take(caller.tenant, async () => {
      // Its caller has been told nothing, and has stopped waiting.
      if (reply.raw.destroyed) throw new BelayError('unavailable', 'The caller has gone.');
      await this.quota.admit(caller.tenant, request.id);
      return starter.start(caller, request, traceparent);
    });
    freeBodyRoom(reply);
    reply.status(isNew ? 201 : 200);
    return this.answer(run, query, reply);
  }

  @Serves('GET /v1/runs/:id')
  async get(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Query() query: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    return this.answer(await this.runs.get(caller, id), query, reply);
  }

  @Serves('POST /v1/runs/:id/cancel')
  async cancel(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Query() query: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    return this.answer(await this.runs.cancel(caller, id), query, reply);
  }

  private async answer(run: RunState, { wait }: WaitQuery, reply: FastifyReply): Promise<Run> {
    return viewOf(await this.watch.untilEnded(run, wait, disconnectSignal(reply)));
  }
}
