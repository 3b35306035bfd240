import type { ThreadGranted, ThreadRefused } from '@belay/messages';
import { fail } from '../moves.ts';
import type { PendingDecision } from '../pending-decision.ts';
import { openCalls } from '../tools/decide-calls.ts';
import { conflictWith } from './on-thread.ts';

export function onThreadReply(
  pending: PendingDecision,
  reply: ThreadGranted | ThreadRefused,
): void {
  const { step } = pending.run;
  if (step.at !== 'thread') return;
  if (reply.type === 'thread.refused')
    return pending.add(fail(reply.isOfAnother ? 'thread_conflict' : 'thread_busy', reply.message));
  const { number, memory } = reply;
  const conflict = conflictWith(pending.run, memory.history);
  if (conflict) return pending.add(fail('thread_conflict', conflict));
  pending.add({ type: 'thread.entered', number, memory });
  openCalls(pending, step.verdicts);
}
