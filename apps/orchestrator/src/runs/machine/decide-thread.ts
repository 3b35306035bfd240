import type { ThreadGranted, ThreadRefused } from '@belay/messages';
import { openCalls } from './decide-calls.ts';
import { askValidator } from './decide-contract.ts';
import type { RunEvent } from './events.ts';
import { advance } from './evolve.ts';
import type { CallVerdict } from './inputs.ts';
import { fail } from './moves.ts';
import { conflictWith } from './on-thread.ts';
import type { ActiveRun } from './state.ts';

/** A run's first work, once nothing stands before it. */
export function begin(run: ActiveRun, verdicts: CallVerdict[], now: number): RunEvent[] {
  return run.unchecked ? [askValidator(run, run.unchecked.stage)] : openCalls(run, verdicts, now);
}

export function onThreadReply(
  run: ActiveRun,
  reply: ThreadGranted | ThreadRefused,
  now: number,
): RunEvent[] {
  if (run.step.at !== 'thread') return [];
  if (reply.type === 'thread.refused') return [fail('thread_busy', reply.message)];
  const { number, memory } = reply;
  const conflict = conflictWith(run, memory.history);
  if (conflict) return [fail('thread_conflict', conflict)];
  const event = { type: 'thread.entered', number, memory } as const;
  return [event, ...begin(advance(run, event, now), run.step.verdicts, now)];
}
