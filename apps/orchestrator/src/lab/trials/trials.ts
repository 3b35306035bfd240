import type { TrialRequest } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { Agents, type Requester } from '../../agents/agents.ts';
import { namingTheId } from '../../core/runs/naming-the-id.ts';
import { Runs, type Started } from '../../core/runs/runs.ts';
import { changedAgent } from './changed-agents.ts';

/** A trial is an ordinary run whose tools are stubbed, and whose agent may be a draft. */
@Injectable()
export class Trials {
  constructor(
    private readonly runs: Runs,
    private readonly agents: Agents,
  ) {}

  async start(requester: Requester, request: TrialRequest, traceparent?: string): Promise<Started> {
    const { id = this.runs.newId(), stubs, liveTools, experiment } = request;
    const key = { tenant: requester.tenant, id };
    const version = await changedAgent(this.agents, requester, request.agent, request);
    const first = await this.runs.firstEvents.ofVersion(key, request, version, {
      traceparent,
      by: requester.actor,
    });
    // So that the worker of an eval can ask for its own calls alone.
    const held = { agents: {}, draft: experiment?.id };
    const head = { ...first.head, trial: { stubs, liveTools, experiment }, held };
    return this.runs.begin(key, { ...first, head }).catch(namingTheId(id));
  }
}
