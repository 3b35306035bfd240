import {
  type Decision,
  type PolicyRule,
  type Requirement,
  validationFailed,
} from '@belay/messages';
import { type Allowance, judge, ofStaff, under } from '@belay/rules';
import type { AskedRow } from './view.ts';

const DECISIONS_OF_KIND = {
  tool_call: ['approve', 'reject', 'modify'],
  outcome_unknown: ['succeeded', 'failed', 'retry'],
};

/** Throws for a decision that this approval cannot take. Gives what the rules require of changed arguments. */
export async function checkDecision(
  { kind, subject }: AskedRow,
  decision: Decision,
  tenantRules: PolicyRule[],
  allowance?: Allowance,
): Promise<Requirement[]> {
  const allowed = DECISIONS_OF_KIND[kind];
  if (!allowed.includes(decision.decision)) {
    const message = `This approval is of kind ${kind}. Use one of: ${allowed.join(', ')}.`;
    throw validationFailed([{ path: 'decision', message }]);
  }
  if (decision.decision !== 'modify' || !subject.gate) return [];

  const verdict = await judge(subject.gate, decision.arguments, tenantRules, allowance);
  if (verdict.action === 'invalid') throw validationFailed(under('arguments', verdict.errors));
  if (verdict.action === 'deny') {
    throw validationFailed([
      { path: 'arguments', message: `${verdict.reason} Change them, or reject.` },
    ]);
  }
  // The run itself asks its user.
  return 'by' in verdict ? ofStaff(verdict.by) : [];
}
