import { freeBodyRoom } from '@belay/http';
import { BelayError, type Caller, type RunRequest } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Threads } from '../threads/threads.ts';
import { UserRequests } from '../users/user-requests.ts';
import { RunQuota } from './run-quota.ts';
import { Runs, type Started, type StartTerms } from './runs.ts';
import { StartTurns } from './start-turns.ts';

/** Starts a run for a request, in its tenant's turn and within its quota. */
@Injectable()
export class Starts {
  constructor(
    private readonly runs: Runs,
    private readonly threads: Threads,
    private readonly quota: RunQuota,
    private readonly turns: StartTurns,
    private readonly users: UserRequests,
  ) {}

  async start(
    caller: Caller,
    given: RunRequest,
    reply: FastifyReply,
    terms: StartTerms = {},
  ): Promise<Started> {
    const request = await this.users.completed(caller, given);
    const starter = request.threadId === undefined ? this.runs : this.threads;
    const traceparent = reply.request.headers.traceparent?.toString();
    const started = await this.turns.take(caller.tenant, async () => {
      // Its caller has been told nothing, and has stopped waiting.
      if (reply.raw.destroyed) throw new BelayError('unavailable', 'The caller has gone.');
      await this.quota.admit(caller.tenant, request.id);
      return starter.start(caller, request, { ...terms, traceparent });
    });
    freeBodyRoom(reply);
    return started;
  }
}
