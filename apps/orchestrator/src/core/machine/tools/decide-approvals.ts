import type { ApprovalClosed, PolicyRule, Requirement } from '@belay/messages';
import { applyPolicies, digestOf, isConfirmation } from '@belay/rules';
import { gateOf } from '../../runs/gate.ts';
import type { CallEvent, Next } from '../events.ts';
import { type ActiveRun, type Call, callsOf, isCalledOff } from '../state.ts';
import { ofCall, refuse, WITHDRAWN } from './call-events.ts';
import { order } from './decide-calls.ts';
import type { Arguments } from './verdicts.ts';

export type AskedCall = Call & { phase: 'approval' };
export type Closing = Omit<ApprovalClosed, 'runId' | 'callId'> &
  Pick<CallEvent & { type: 'approval.closed' }, 'by' | 'mark'>;

export const askedCallsOf = (run: ActiveRun): AskedCall[] =>
  callsOf(run).filter((call) => call.phase === 'approval');

export function onApprovalClosed(
  run: ActiveRun,
  reply: Closing,
  tenantRules: PolicyRule[] = [],
): Next[] {
  const call = askedCallsOf(run).find(({ approvalId }) => approvalId === reply.id);
  if (!call) return [];
  const { type, id: approvalId, status, decision, approvers, requirements, by, mark } = reply;
  return [
    { type, ...ofCall(call), approvalId, status, decision, approvers, requirements, by, mark },
    isCalledOff(run, call)
      ? refuse(call, WITHDRAWN)
      : followDecision(run, call, reply, tenantRules),
  ];
}

/** A user has confirmed the arguments that they saw, and none that staff put in their place. */
function confirmationsFor(
  run: ActiveRun,
  call: AskedCall,
  args: Arguments,
  tenant: PolicyRule[],
): Requirement[] {
  const { tool, policy: agent, run: facts, above } = gateOf(run, call.tool);
  const ruling = applyPolicies({ tenant, agent }, { tool, args, run: facts }, above);
  return 'by' in ruling ? ruling.by.filter(isConfirmation) : [];
}

function followDecision(
  run: ActiveRun,
  call: AskedCall,
  { decision, digest, requirements }: Closing,
  tenantRules: PolicyRule[],
): CallEvent {
  const isOfUser = call.until !== undefined;
  if (decision?.decision === 'reject') {
    const message = isOfUser ? decision.reason : `A person rejected this call: ${decision.reason}`;
    return refuse(call, { code: 'rejected', message });
  }
  if (!decision) {
    const message = `${isOfUser ? 'The user did not confirm' : 'Nobody approved'} this call in time.`;
    return refuse(call, { code: 'approval_expired', message });
  }

  const args = decision.decision === 'modify' ? decision.arguments : call.arguments;
  if (digestOf(args) !== digest)
    return refuse(call, { code: 'denied', message: 'The approval is of other arguments.' });
  if (args === call.arguments || digest === digestOf(call.arguments)) {
    const approved = [...(call.approved ?? []), ...requirements];
    return order(run, call, { arguments: args, approved, thenAsk: call.thenAsk });
  }
  const again = confirmationsFor(run, call, args, tenantRules);
  const thenAsk = again.length > 0 ? again : undefined;
  return order(run, call, { arguments: args, approved: requirements, thenAsk });
}
