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
  | { action: 'require_approval' | 'confirm'; by: Requirement[] }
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
  cause: Pick<Requirement, 'source' | 'rule' | 'reason' | 'isOfUser'>,
): Requirement {
  const { expiresInSeconds, approvers, quorum, excludeStarter, escalate } = terms;
  const id = digestOf([cause.source, terms]).slice(0, 16);
  return { id, ...cause, expiresInSeconds, approvers, quorum, excludeStarter, escalate };
}

export const isConfirmation = ({ isOfUser }: Requirement): boolean => isOfUser === true;

export const ofStaff = (requirements: Requirement[]): Requirement[] =>
  requirements.filter(({ isOfUser }) => !isOfUser);

/** Any approval of a call answers a requirement that asks for nobody in particular. Staff and the user never stand for each other. */
export function isMet(requirement: Requirement, approved: Requirement[]): boolean {
  const { id, approvers, quorum = 1, excludeStarter, isOfUser } = requirement;
  const isOfAnyone = !approvers && quorum === 1 && !excludeStarter;
  return approved.some((one) => one.isOfUser === isOfUser && (isOfAnyone || one.id === id));
}

export const distinct = (requirements: Requirement[]): Requirement[] =>
  requirements.filter(({ id }, i, all) => all.findIndex((other) => other.id === id) === i);

export const asking = (by: Requirement[]): Extract<Ruling, { by: unknown }> => ({
  action: by.every(isConfirmation) ? 'confirm' : 'require_approval',
  rules: by.map(({ rule }) => rule),
  by,
});

function trialOf({ tool, when }: PolicyRule, proposal: Proposal): Trial {
  if (!matchesGlob(tool, proposal.tool)) return { result: 'other_tool' };
  const holds = when === undefined || tryCondition(when, proposal);
  if (typeof holds !== 'boolean') return { result: 'error', detail: holds.fault };
  return { result: holds ? 'matched' : 'condition_false' };
}

const decides = ({ result }: Trial): boolean => result === 'matched' || result === 'error';

/**
 * The first rule that matches decides, but a `confirm` is asked beside it. Only an earlier `allow`
 * spares a call that, so the order of a user's rule and the staff's does not matter.
 */
function trialsOf(rules: PolicyRule[], proposal: Proposal): Trial[] {
  let open: 'all' | 'confirm' | 'none' = 'all';
  return rules.map((rule) => {
    if (open !== 'all' && open !== rule.action) return { result: 'not_reached' };
    const trial = trialOf(rule, proposal);
    if (trial.result === 'error') open = 'none';
    else if (trial.result === 'matched' && rule.action !== 'confirm')
      open = rule.action === 'require_approval' ? 'confirm' : 'none';
    return trial;
  });
}

function rulingOf(
  source: Source,
  rule: PolicyRule,
  trial: Trial,
  run: RunFacts,
  whose: string,
): Ruling {
  const name = nameOf(rule);
  const subject = `The ${source === 'tenant' ? 'tenant ' : ''}rule "${name}"${whose}`;
  const deny = (why: string): Ruling => ({
    action: 'deny',
    rules: [name],
    reason: `${subject} ${why}`,
  });
  if (trial.result === 'error') return deny('could not be evaluated, which denies.');
  if (rule.action === 'deny') return deny('denies this call.');
  if (rule.action === 'allow') return { action: 'allow', rules: [name] };
  if (rule.action === 'require_approval')
    return asking([
      requirementOf(rule, { source, rule: name, reason: `${subject} requires approval.` }),
    ]);
  if (run.user === undefined)
    return deny("needs the run's user to confirm, and this run has none.");
  const reason = `${subject} requires the user to confirm.`;
  return asking([requirementOf(rule, { source, rule: name, reason, isOfUser: true })]);
}

function rulingsOf(source: Source, rules: PolicyRule[], proposal: Proposal, whose = ''): Ruling[] {
  return trialsOf(rules, proposal).flatMap((trial, i) =>
    decides(trial) ? rulingOf(source, rules[i] as PolicyRule, trial, proposal.run, whose) : [],
  );
}

/** Each list has its say, and the stricter stands, so neither can loosen the other. */
export function applyPolicies(
  policies: Policies,
  proposal: Proposal,
  above: Gate['above'] = [],
): Ruling {
  const rulings = [
    ...SOURCES.flatMap((source) => rulingsOf(source, policies[source], proposal)),
    ...above.flatMap(({ runId: id, agent, policy }) =>
      rulingsOf(
        'agent',
        policy,
        { ...proposal, run: { ...proposal.run, id, agent } },
        ` of ${agent}`,
      ),
    ),
  ];
  const denial = rulings.find(({ action }) => action === 'deny');
  if (denial) return denial;
  const by = distinct(rulings.flatMap((ruling) => ('by' in ruling ? ruling.by : [])));
  return by.length > 0
    ? asking(by)
    : { action: 'allow', rules: rulings.flatMap(({ rules }) => rules) };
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
  const by = ruling.by.filter((requirement) => !isMet(requirement, approved));
  return by.length > 0 ? { kind: 'needs_approval', by } : undefined;
}

/** What each rule made of a call. For people: an error's detail may quote the run's context. */
export function explainPolicies(policies: Policies, proposal: Proposal): RuleTrial[] {
  return SOURCES.flatMap((source) => {
    const trials = trialsOf(policies[source], proposal);
    return policies[source].map((rule, index) => ({
      source,
      index,
      rule: nameOf(rule),
      action: rule.action,
      ...(trials[index] as Trial),
    }));
  });
}
