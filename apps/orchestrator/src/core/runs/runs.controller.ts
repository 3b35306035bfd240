import { CallerOf } from '@belay/access';
import { disconnectSignal, idOf, Serves } from '@belay/http';
import { type Caller, endUserOf, type Run, type RunRequest, type WaitQuery } from '@belay/messages';
import { Body, Controller, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { RunState } from '../machine/state.ts';
import { UserRequests } from '../users/user-requests.ts';
import { viewFor } from '../users/user-view.ts';
import { RunWatch } from './run-watch.ts';
import { Runs } from './runs.ts';
import { Starts } from './starts.ts';

@Controller()
export class RunsController {
  constructor(
    private readonly runs: Runs,
    private readonly watch: RunWatch,
    private readonly starts: Starts,
    private readonly users: UserRequests,
  ) {}

  @Serves('POST /v1/runs')
  async start(
    @CallerOf() caller: Caller,
    @Body() request: RunRequest,
    @Query() query: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    this.users.check(caller, request);
    const thread = endUserOf(caller) === undefined ? undefined : ({ isChat: true } as const);
    const { run, isNew } = await this.starts.start(caller, request, reply, { thread });
    reply.status(isNew ? 201 : 200);
    return this.answer(caller, run, query, reply);
  }

  @Serves('GET /v1/runs/:id')
  async get(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Query() query: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    return this.answer(caller, await this.runs.get(caller, id), query, reply);
  }

  @Serves('POST /v1/runs/:id/cancel')
  async cancel(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Query() query: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    return this.answer(caller, await this.runs.cancel(caller, id), query, reply);
  }

  private async answer(
    caller: Caller,
    run: RunState,
    { wait }: WaitQuery,
    reply: FastifyReply,
  ): Promise<Run> {
    return viewFor(caller, await this.watch.untilEnded(run, wait, disconnectSignal(reply)));
  }
}
