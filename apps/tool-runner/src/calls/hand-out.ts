import { pausesOver, type Settings } from '@belay/access';
import type { ToolOutcome } from '@belay/messages';
import { objectionOfTenant } from '@belay/rules';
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
  // A body only proposes calls, and the rules are about those.
  if (job.replay?.isBody) return undefined;
  const { agent, user, labels, context, tool, arguments: args } = job;
  const run = { id, agent, labels, context, ...(user !== undefined && { user }) };
  const objection = objectionOfTenant(policy.rules, { tool, args, run }, job.approved);
  // A call that may have happened cannot go back to being only proposed.
  return objection?.kind === 'needs_approval' && attempts > 0 ? undefined : objection;
}

/** Whether a call that has been claimed may still be given to its worker. */
export function mayGoOut(call: OpenCall, settings: Settings): boolean {
  if (call.isWithdrawn || isPaused(call, settings)) return false;
  return !objectionTo({ ...call, attempts: call.attempts - 1 }, settings);
}
