import { CallerOf } from '@belay/access';
import { disconnectSignal, idOf, Serves } from '@belay/http';
import type { Caller, ForkRequest, Run, RunExport, TrialRequest, WaitQuery } from '@belay/messages';
import { Body, Controller, Headers, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { RunQuota } from '../../core/runs/run-quota.ts';
import { viewOf } from '../../core/runs/run-view.ts';
import { RunWatch } from '../../core/runs/run-watch.ts';
import { Runs, type Started } from '../../core/runs/runs.ts';
import { Forks } from '../forks/forks.ts';
import { exportRun } from '../replay/run-export.ts';
import { Trials } from './trials.ts';

@Controller()
export class TrialsController {
  constructor(
    private readonly runs: Runs,
    private readonly trials: Trials,
    private readonly forks: Forks,
    private readonly quota: RunQuota,
    private readonly watch: RunWatch,
  ) {}

  @Serves('POST /v1/trials')
  async start(
    @CallerOf() caller: Caller,
    @Body() request: TrialRequest,
    @Query() query: WaitQuery,
    @Headers('traceparent') traceparent: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    await this.quota.admit(caller.tenant, request.id);
    return this.answer(await this.trials.start(caller, request, traceparent), query, reply);
  }

  @Serves('POST /v1/runs/:id/fork')
  async fork(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Body() request: ForkRequest,
    @Query() query: WaitQuery,
    @Headers('traceparent') traceparent: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    await this.quota.admit(caller.tenant, request.id);
    return this.answer(await this.forks.start(caller, id, request, traceparent), query, reply);
  }

  @Serves('GET /v1/runs/:id/export')
  async export(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
  ): Promise<RunExport> {
    return exportRun(this.runs, await this.runs.get(caller, id));
  }

  private async answer(
    { run, isNew }: Started,
    { wait }: WaitQuery,
    reply: FastifyReply,
  ): Promise<Run> {
    reply.status(isNew ? 201 : 200);
    return viewOf(await this.watch.untilEnded(run, wait, disconnectSignal(reply)));
  }
}
