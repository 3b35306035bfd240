import type { ApprovalCause, Bodies, ModelFinished, RunFailed } from '@belay/messages';
import type { CallError, RunRefused, RunStarted } from './events.ts';
import type { Arguments, Order } from './state.ts';

/** What the gate made of one proposed call. */
export type CallVerdict =
  | { action: 'refuse'; error: CallError }
  | ({ action: 'allow'; arguments: Arguments } & Partial<
      Pick<Order, 'modified' | 'isApproved' | 'inDoubtSince'>
    >)
  | { action: 'require_approval'; arguments: Arguments; by: ApprovalCause };

/** Schemas compile asynchronously, so the calls of an answer are judged before the decision. */
export type JudgedAnswer = ModelFinished & { verdicts: CallVerdict[] };

export type RunInput =
  | { type: 'start'; first: RunStarted | RunRefused; verdicts?: CallVerdict[] }
  | { type: 'cancel' }
  | JudgedAnswer
  | Exclude<Bodies['runs'], ModelFinished | RunFailed>;
