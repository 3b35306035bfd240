import { hash } from 'node:crypto';
import {
  type ApprovalTerms,
  canonicalJson,
  type Gate,
  type PolicyRule,
  type Requirement,
  type RuleTrial,
  type RunFacts,
  type ToolOutcome,
} from '@belay/messages';
import { tryCondition } from './cel.ts';
import { matchesGlob } from './linear-pattern.ts';

export interface Policies {
  tenant: PolicyRule[];
  agent: PolicyRule[];
}

export interface Proposal {
  tool: string;
  args: Record<string, unknown>;
  run: RunFacts;
}

/** `rules` are those that decide. A model may read a `reason`, so it quotes no value. */
export type Ruling = { rules: string[] } & (
  | { action: 'allow' }
  | { action: 'deny'; reason: string }
  | { action: 'require_approval'; by: Requirement[] }
);

type Source = keyof Policies;
type Trial = Pick<RuleTrial, 'result' | 'detail'>;

const SOURCES = ['tenant', 'agent'] as const;

const nameOf = ({ name, tool, when }: PolicyRule): string =>
  name ?? (when === undefined ? tool : `${tool} when ${when}`);

export function digestOf(value: unknown): string {
  return hash('sha256', canonicalJson(value));
}

export function rulesFor<Rule extends { tool: string }>(tool: string, rules: Rule[]): Rule[] {
  return rules.filter((rule) => matchesGlob(rule.tool, tool));
}

export function requirementOf(
  terms: ApprovalTerms,
  cause: Pick<Requirement, 'source' | 'rule' | 'reason'>,
): Requirement {
  const { expiresInSeconds, approvers, quorum, excludeStarter, escalate } = terms;
  const id = digestOf([cause.source, terms]).slice(0, 16);
  return { id, ...cause, expiresInSeconds, approvers, quorum, excludeStarter, escalate };
}

/** Any approval of a call answers a requirement that asks for nobody in particular. */
export function isMet(requirement: Requirement, approved: string[]): boolean {
  const { id, approvers, quorum = 1, excludeStarter } = requirement;
  return (
    approved.includes(id) || (approved.length > 0 && !approvers && quorum === 1 && !excludeStarter)
  );
}

function trialOf({ tool, when }: PolicyRule, proposal: Proposal): Trial {
  if (!matchesGlob(tool, proposal.tool)) return { result: 'other_tool' };
  const holds = when === undefined || tryCondition(when, proposal);
  if (typeof holds !== 'boolean') return { result: 'error', detail: holds.fault };
  return { result: holds ? 'matched' : 'condition_false' };
}

const decides = ({ result }: Trial): boolean => result === 'matched' || result === 'error';

function rulingOf(source: Source, rules: PolicyRule[], proposal: Proposal, whose = ''): Ruling {
  for (const rule of rules) {
    const trial = trialOf(rule, proposal);
    if (!decides(trial)) continue;
    const name = nameOf(rule);
    const rules = [name];
    const subject = `The ${source === 'tenant' ? 'tenant ' : ''}rule "${name}"${whose}`;
    if (trial.result === 'error')
      return { action: 'deny', rules, reason: `${subject} could not be evaluated, which denies.` };
    if (rule.action === 'deny')
      return { action: 'deny', rules, reason: `${subject} denies this call.` };
    if (rule.action === 'allow') return { action: 'allow', rules };
    const reason = `${subject} requires approval.`;
    return {
      action: rule.action,
      rules,
      by: [requirementOf(rule, { source, rule: name, reason })],
    };
  }
  return { action: 'allow', rules: [] };
}

/** Each list gives its first match, and the stricter stands, so neither can loosen the other. */
export function applyPolicies(
  policies: Policies,
  proposal: Proposal,
  above: Gate['above'] = [],
): Ruling {
  const rulings = [
    ...SOURCES.map((source) => rulingOf(source, policies[source], proposal)),
    ...above.map(({ runId: id, agent, policy }) =>
      rulingOf(
        'agent',
        policy,
        { ...proposal, run: { ...proposal.run, id, agent } },
        ` of ${agent}`,
      ),
    ),
  ];
  const denial = rulings.find(({ action }) => action === 'deny');
  if (denial) return denial;
  const by = rulings
    .flatMap((ruling) => ('by' in ruling ? ruling.by : []))
    .filter(({ id }, i, all) => all.findIndex((other) => other.id === id) === i);
  if (by.length > 0) return { action: 'require_approval', rules: by.map(({ rule }) => rule), by };
  return { action: 'allow', rules: rulings.flatMap(({ rules }) => rules) };
}

/** What the tenant's present rules have against a call that passed the gate earlier, if anything. */
export function objectionOfTenant(
  rules: PolicyRule[],
  proposal: Proposal,
  approved: Requirement[],
): ToolOutcome | undefined {
  const ruling = applyPolicies({ tenant: rules, agent: [] }, proposal);
  if (ruling.action === 'allow') return undefined;
  if (ruling.action === 'deny')
    return { kind: 'refused', code: 'denied', rule: ruling.rules.join(), message: ruling.reason };
  const ids = approved.map(({ id }) => id);
  const by = ruling.by.filter((requirement) => !isMet(requirement, ids));
  return by.length > 0 ? { kind: 'needs_approval', by } : undefined;
}

/** What each rule made of a call. For people: an error's detail may quote the run's context. */
export function explainPolicies(policies: Policies, proposal: Proposal): RuleTrial[] {
  return SOURCES.flatMap((source) => {
    let isDecided = false;
    return policies[source].map((rule, index) => {
      const trial: Trial = isDecided ? { result: 'not_reached' } : trialOf(rule, proposal);
      isDecided ||= decides(trial);
      return { source, index, rule: nameOf(rule), action: rule.action, ...trial };
    });
  });
}
