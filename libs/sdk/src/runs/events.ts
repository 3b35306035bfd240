import type { KnownEvent, ModelDelta, Wait } from '@belay/messages';

/** A later release may add types. */
export type RunEvent = KnownEvent;

export type StreamEvent = RunEvent | ModelDelta;

export const isLast = ({ type }: StreamEvent): boolean =>
  type === 'run.completed' || type === 'run.failed' || type === 'run.cancelled';

/** What an event says that the run, or one below it, now waits for from outside. */
export function waitsIn({ type, data }: StreamEvent): Wait[] {
  if (type === 'child.noticed') return data.waits;
  if (type === 'wait.began' || type === 'confirmation.requested') return [data];
  if (type === 'tool.outcome_unknown')
    return [{ kind: 'outcome_unknown', approvalId: data.approvalId }];
  return type === 'approval.requested' ? [{ kind: 'approval', approvalId: data.approvalId }] : [];
}
