import { type Decision, type FieldError, validationFailed } from '@belay/messages';
import { judge } from '@belay/rules';
import type { ApprovalRow } from './approval-machine.ts';

const DECISIONS_OF_KIND = {
  tool_call: ['approve', 'reject', 'modify'],
  outcome_unknown: ['succeeded', 'failed', 'retry'],
};

/** Throws `validation_failed` for a decision that this approval cannot take. */
export async function checkDecision(
  { kind, subject }: ApprovalRow,
  decision: Decision,
): Promise<void> {
  const allowed = DECISIONS_OF_KIND[kind];
  if (!allowed.includes(decision.decision)) {
    throw validationFailed([
      {
        path: 'decision',
        message: `This approval is of kind ${kind}. Use one of: ${allowed.join(', ')}.`,
      },
    ]);
  }
  if (decision.decision !== 'modify' || !subject?.stoppedBy) return;

  const verdict = await judge(subject.stoppedBy.gate, decision.arguments);
  if (verdict.action === 'invalid') throw validationFailed(verdict.errors.map(underArguments));
  if (verdict.action === 'deny') {
    throw validationFailed([
      { path: 'arguments', message: `${verdict.reason} Change them, or reject.` },
    ]);
  }
}

function underArguments({ path, message }: FieldError): FieldError {
  return { path: path ? `arguments.${path}` : 'arguments', message };
}
