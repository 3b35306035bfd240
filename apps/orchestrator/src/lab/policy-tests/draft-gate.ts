import type { LimitAsk, PolicyRule, PolicyTestRequest } from '@belay/messages';
import { applyPolicies, explainPolicies, periodOf } from '@belay/rules';
import { factsOf } from '../../core/runs/gate.ts';
import { asksOf } from '../../core/runs/limits.ts';
import type { Action, PastCall } from './past-calls.ts';

interface Ruling {
  action: Action;
  rules: string[];
  fault?: string | undefined;
}

/** Judges past calls, oldest first, as the gate and the ledger would have. Its counts start at nothing. */
export class DraftGate {
  private readonly counts = new Map<string, bigint>();

  constructor(
    private readonly draft: Pick<PolicyTestRequest, 'agentRules' | 'limits'>,
    private readonly tenantRules: PolicyRule[],
  ) {}

  judge(call: PastCall): Ruling {
    const { tool, arguments: args, at } = call;
    const { agentRules = call.run.definition.policy, limits = call.run.definition.limits } =
      this.draft;
    const run = { ...call.run, definition: { ...call.run.definition, limits } };
    const proposal = { tool, args, run: factsOf(run) };
    const policies = { tenant: this.tenantRules, agent: agentRules };
    const ruling = applyPolicies(policies, proposal, run.head.parent?.bonds);
    if (ruling.action === 'deny')
      return {
        ...ruling,
        fault: explainPolicies(policies, proposal).find(({ result }) => result === 'error')?.detail,
      };
    const asks = asksOf(run, tool, args, []);
    if (!Array.isArray(asks)) return { action: 'deny', rules: [asks.rule], fault: asks.message };

    const nameOf = (ask: LimitAsk): string => `${ask.counter} ${periodOf(at, ask)}`;
    const sumOf = (ask: LimitAsk): bigint =>
      (this.counts.get(nameOf(ask)) ?? 0n) + BigInt(ask.amount);
    const passed = asks.filter((ask) => sumOf(ask) > BigInt(ask.max));
    const denying = passed.filter(({ requirement }) => !requirement);
    if (denying.length > 0) return { action: 'deny', rules: denying.map(({ rule }) => rule) };

    const given = call.cameToNothing ? [] : asksOf(run, tool, call.ranWith ?? args, []);
    // Two limits may share a counter, which a call adds to once.
    const sums = Array.isArray(given) ? given.map((ask) => [nameOf(ask), sumOf(ask)] as const) : [];
    for (const [name, sum] of sums) this.counts.set(name, sum);
    if (passed.length === 0) return ruling;
    const ofPolicy = ruling.action === 'allow' ? [] : ruling.rules;
    return { action: 'require_approval', rules: [...ofPolicy, ...passed.map(({ rule }) => rule)] };
  }
}
