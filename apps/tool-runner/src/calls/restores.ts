import type { Settings } from '@belay/access';
import { askOperator } from './moves.ts';
import type { OpenCall, ToolCall } from './state.ts';

// A run that was unfinished in a backup went on, and the restored store knows nothing of that.

const REASON =
  'The store was restored from a backup that holds this run unfinished, so the call may have been made since.';

function isDoubted(call: ToolCall, { restores = 0 }: Settings): call is OpenCall {
  // A child inherits the count, so the questions are about its own calls.
  if (call.outcome || call.job.idempotent || call.job.readOnly || call.job.child) return false;
  return (call.job.restores ?? 0) < restores;
}

function asked(call: OpenCall, { restores }: Settings): OpenCall {
  return { ...call, job: { ...call.job, restores } };
}

/** The question to an operator, if the call would otherwise go to a worker without one. */
export function questionAbout(call: ToolCall, settings: Settings): OpenCall | undefined {
  if (!isDoubted(call, settings)) return undefined;
  if (call.phase.at !== 'queued' && call.phase.at !== 'paused') return undefined;
  return askOperator(asked({ ...call, attempts: Math.max(call.attempts, 1) }, settings), REASON);
}

/** A question that is newer than the restore, as after a lapsed lease, serves for it too. */
export function withQuestionNoted(
  before: ToolCall | undefined,
  call: ToolCall,
  settings: Settings,
): ToolCall {
  const wasOpen = before && !before.outcome && before.phase.at === 'unknown';
  return !wasOpen && isDoubted(call, settings) && call.phase.at === 'unknown'
    ? asked(call, settings)
    : call;
}
