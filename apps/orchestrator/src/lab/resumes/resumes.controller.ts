import { CallerOf } from '@belay/access';
import { disconnectSignal, idOf, Serves } from '@belay/http';
import type { Caller, Resumed, ResumeRequest, Resumption, Run, WaitQuery } from '@belay/messages';
import { Body, Controller, Headers, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { viewOf } from '../../core/runs/run-view.ts';
import { RunWatch } from '../../core/runs/run-watch.ts';
import { Resumes } from './resumes.ts';

@Controller()
export class ResumesController {
  constructor(
    private readonly resumes: Resumes,
    private readonly watch: RunWatch,
  ) {}

  @Serves('POST /v1/runs/:id/resume')
  async resume(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Query() query: WaitQuery,
    @Headers('traceparent') traceparent: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    const { run, isNew } = await this.resumes.one(caller, id, { traceparent });
    reply.status(isNew ? 201 : 200);
    return viewOf(await this.watch.untilEnded(run, query.wait, disconnectSignal(reply)));
  }

  @Serves('GET /v1/runs/:id/resumption')
  resumption(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
  ): Promise<Resumption> {
    return this.resumes.prospectOf(caller, id);
  }

  @Serves('POST /v1/runs/resume')
  resumeAll(@CallerOf() caller: Caller, @Body() request: ResumeRequest): Promise<Resumed> {
    return this.resumes.all(caller, request);
  }
}
