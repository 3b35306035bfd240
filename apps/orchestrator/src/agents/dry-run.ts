import { pausesOver, type Settings } from '@belay/access';
import {
  type AgentDefinition,
  type Caller,
  describeErrors,
  type DryRun,
  DryRunRequest,
  type RuleTrial,
  suggest,
  validationFailed,
} from '@belay/messages';
import {
  type Allowance,
  checkRules,
  explainPolicies,
  judge,
  matchesGlob,
  rulesFor,
  under,
  type Verdict,
} from '@belay/rules';
import { nameOfLimit } from './limits/counts.ts';
import { isBuiltIn, toolsOf } from './tools/built-in-tools.ts';

function reasonOf(verdict: Verdict): string {
  if (verdict.action === 'invalid')
    return `The arguments fail the schema, so no rule is asked. ${describeErrors(verdict.errors)}`;
  if (verdict.action === 'deny') return verdict.reason;
  if ('by' in verdict) return verdict.by.map(({ reason }) => reason).join(' ');
  return verdict.rules.length > 0
    ? 'Each rule that matches first allows it.'
    : 'No rule matches, which allows.';
}

export async function dryRun(
  request: DryRunRequest,
  definition: AgentDefinition,
  settings: Settings,
  caller: Caller,
  allowance?: Allowance,
): Promise<DryRun> {
  const { agent, tool, arguments: args, user, labels, context, agentRules, tenantRules } = request;
  const tools = toolsOf(definition).filter((one) => !isBuiltIn(one));
  const { inputSchema } = tools.find(({ name }) => name === tool) ?? {};
  const errors = [
    ...under('agentRules', checkRules(agentRules ?? [], tools)),
    ...under('tenantRules', checkRules(tenantRules ?? [])),
  ];
  if (errors.length > 0) throw validationFailed(errors);
  if (!inputSchema) {
    const hint = suggest(
      tool,
      tools.map(({ name }) => name),
    );
    throw validationFailed([{ path: 'tool', message: `The agent has no such tool. ${hint}` }]);
  }

  const policies = {
    agent: agentRules ?? definition.policy,
    tenant: tenantRules ?? settings.policy.rules,
  };
  const run = { id: 'dry-run', agent, labels, context, ...(user !== undefined && { user }) };
  const verdict = await judge(
    { tool, inputSchema, policy: policies.agent, run },
    args,
    policies.tenant,
    allowance,
  );
  // A key that is held to some agents may not read the tenant's policy, beyond what bears on its call.
  const hidden =
    caller.agents && !tenantRules
      ? policies.tenant.map((rule) => !matchesGlob(rule.tool, tool))
      : [];
  const isShown = ({ source, index }: RuleTrial): boolean => source === 'agent' || !hidden[index];
  const isValid = verdict.action !== 'invalid';
  return {
    action: verdict.action,
    rules: isValid ? verdict.rules : [],
    reason: reasonOf(verdict),
    trials: isValid ? explainPolicies(policies, { tool, args, run }).filter(isShown) : [],
    limits: rulesFor(tool, definition.limits).map(nameOfLimit),
    pauses: pausesOver(settings, request),
  };
}
