import { Requires, Tenant } from '@belay/access';
import { disconnectSignal, idOf, parsed } from '@belay/http';
import { type Resumed, ResumeRequest, type Run, RunRequest, WaitQuery } from '@belay/messages';
import { Body, Controller, Get, Headers, HttpCode, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Resumes } from '../resumes/resumes.ts';
import type { RunState } from './machine/state.ts';
import { viewOf } from './run-view.ts';
import { RunWatch } from './run-watch.ts';
import { Runs } from './runs.ts';

@Controller('v1/runs')
@Requires('key')
export class RunsController {
  constructor(
    private readonly runs: Runs,
    private readonly watch: RunWatch,
    private readonly resumes: Resumes,
  ) {}

  @Post()
  async start(
    @Tenant() tenant: string,
    @Body(parsed(RunRequest)) request: RunRequest,
    @Query(parsed(WaitQuery)) query: WaitQuery,
    @Headers('traceparent') traceparent: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    const { run, isNew } = await this.runs.start(tenant, request, traceparent);
    reply.status(isNew ? 201 : 200);
    return this.answer(run, query, reply);
  }

  @Get(':id')
  async get(
    @Tenant() tenant: string,
    @Param('id', idOf('run')) id: string,
    @Query(parsed(WaitQuery)) query: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    return this.answer(await this.runs.get({ tenant, id }), query, reply);
  }

  @Post(':id/cancel')
  @HttpCode(200)
  async cancel(
    @Tenant() tenant: string,
    @Param('id', idOf('run')) id: string,
    @Query(parsed(WaitQuery)) query: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    return this.answer(await this.runs.cancel({ tenant, id }), query, reply);
  }

  @Post(':id/resume')
  async resume(
    @Tenant() tenant: string,
    @Param('id', idOf('run')) id: string,
    @Query(parsed(WaitQuery)) query: WaitQuery,
    @Headers('traceparent') traceparent: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    const { run, isNew } = await this.resumes.one({ tenant, id }, traceparent);
    reply.status(isNew ? 201 : 200);
    return this.answer(run, query, reply);
  }

  @Post('resume')
  @HttpCode(200)
  resumeAll(
    @Tenant() tenant: string,
    @Body(parsed(ResumeRequest)) request: ResumeRequest,
  ): Promise<Resumed> {
    return this.resumes.all(tenant, request);
  }

  private async answer(run: RunState, { wait }: WaitQuery, reply: FastifyReply): Promise<Run> {
    return viewOf(await this.watch.untilEnded(run, wait, disconnectSignal(reply)));
  }
}
