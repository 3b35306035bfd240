import { pausesOver, type Settings } from '@belay/access';
import type { ToolOutcome } from '@belay/messages';
import { applyPolicies, isMet } from '@belay/rules';
import type { OpenCall } from './state.ts';

// A run is pinned to its agent's version, but these two are read as the call is handed out.

export function isPaused({ job }: OpenCall, settings: Settings): boolean {
  return pausesOver(settings, job).length > 0;
}

/** What the tenant's present rules have against the call, if anything. */
export function objectionTo(
  { runId: id, job, attempts }: OpenCall,
  { policy }: Settings,
): ToolOutcome | undefined {
  const { agent, user, labels, context, tool, arguments: args } = job;
  const run = { id, agent, labels, context, ...(user !== undefined && { user }) };
  const ruling = applyPolicies({ tenant: policy.rules, agent: [] }, { tool, args, run });
  if (ruling.action === 'deny')
    return { kind: 'refused', code: 'denied', rule: ruling.rules.join(), message: ruling.reason };
  // A call that may have happened cannot go back to being only proposed.
  if (ruling.action === 'allow' || attempts > 0) return undefined;
  const approved = job.approved.map((requirement) => requirement.id);
  const by = ruling.by.filter((requirement) => !isMet(requirement, approved));
  return by.length > 0 ? { kind: 'needs_approval', by } : undefined;
}

/** Whether a call that has been claimed may still be given to its worker. */
export function mayGoOut(call: OpenCall, settings: Settings): boolean {
  if (call.isWithdrawn || isPaused(call, settings)) return false;
  return !objectionTo({ ...call, attempts: call.attempts - 1 }, settings);
}
