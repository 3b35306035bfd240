import { setImmediate as breathe } from 'node:timers/promises';
import {
  type Caller,
  MAX_LISTED_CHANGES,
  type PolicyTest,
  type PolicyTestRequest,
  Run,
  validationFailed,
} from '@belay/messages';
import { checkRules, under } from '@belay/rules';
import { Injectable } from '@nestjs/common';
import { checkAgent } from '../../agents/agent-checks.ts';
import { Agents } from '../../agents/agents.ts';
import { RunIndex } from '../../core/lists/run-index.ts';
import { Runs } from '../../core/runs/runs.ts';
import { DraftGate } from './draft-gate.ts';
import { type PastCall, pastCallsOf } from './past-calls.ts';

/** So many journals are in memory together, and so many calls are judged without a pause. */
const AT_ONCE = 100;

/** Finds the past calls that a draft of the rules would have treated differently. */
@Injectable()
export class PolicyTests {
  constructor(
    private readonly runs: Runs,
    private readonly index: RunIndex,
    private readonly agents: Agents,
  ) {}

  async test(caller: Caller, request: PolicyTestRequest): Promise<PolicyTest> {
    await this.requireValid(caller, request);
    const { calls, ...scope } = await this.gather(caller, request);
    const { tenantRules = (await this.runs.gateContextOf(caller.tenant)).tenantRules } = request;
    const gate = new DraftGate(request, tenantRules);
    const totals = new Map<string, PolicyTest['totals'][number]>();
    const changes: PolicyTest['changes'] = [];
    for (const [i, call] of calls.sort((a, b) => a.at - b.at).entries()) {
      if (i % AT_ONCE === 0) await breathe();
      const allowance = this.agents.allowanceOf(caller.tenant);
      const {
        action: would,
        rules,
        fault,
      } = await (allowance?.settle(() => gate.judge(call)) ?? gate.judge(call));
      const { tool, was } = call;
      if (would === was) continue;
      const name = `${tool} ${was} ${would}`;
      totals.set(name, { tool, was, would, calls: (totals.get(name)?.calls ?? 0) + 1 });
      const at = new Date(call.at).toISOString();
      changes.push({
        at,
        runId: call.run.id,
        tool,
        was,
        would,
        arguments: call.arguments,
        rules,
        fault,
      });
    }
    const newest = changes.slice(-MAX_LISTED_CHANGES).reverse();
    return { ...scope, calls: calls.length, totals: [...totals.values()], changes: newest };
  }

  private async requireValid(caller: Caller, request: PolicyTestRequest): Promise<void> {
    const { agent, agentRules: policy = [], limits = [], tenantRules = [] } = request;
    const errors = under('tenantRules', checkRules(tenantRules));
    if (agent) {
      const { definition } = await this.agents.get(caller, agent);
      const { known } = await this.agents.mcpTools.of(caller.tenant, definition);
      const faults = await checkAgent(
        { ...definition, policy, limits },
        this.agents.config,
        known,
        this.agents.allowanceOf(caller.tenant),
      );
      for (const { path, message } of faults.filter((one) => /^(policy|limits)/.test(one.path)))
        errors.push({ path: path.replace(/^policy/, 'agentRules'), message });
    }
    if (errors.length > 0) throw validationFailed(errors);
  }

  private async gather(caller: Caller, { agent, from, to, maxRuns }: PolicyTestRequest) {
    const calls: PastCall[] = [];
    let runs = 0;
    let after: string | undefined;
    do {
      const limit = Math.min(AT_ONCE, maxRuns - runs);
      const search = { agent, from, to, statuses: Run.shape.status.options, after, limit };
      const { items, next } = await this.index.search(caller, search);
      const real = items.filter(({ isTrial }) => !isTrial);
      const found = real.map(async ({ id }) =>
        pastCallsOf(id, await this.runs.journal.history({ tenant: caller.tenant, id }, 0)),
      );
      for (const call of (await Promise.all(found)).flat()) calls.push(call);
      [runs, after] = [runs + real.length, next ?? undefined];
    } while (after && runs < maxRuns);
    return { calls, runs, isPartial: after !== undefined };
  }
}
