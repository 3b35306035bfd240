import type { Bodies, ModelFinished } from '@belay/messages';
import type { CallError, RunRefused, RunStarted } from './events.ts';
import type { Arguments } from './state.ts';

/** What the gate made of one proposed call. */
export type CallVerdict =
  | { action: 'refuse'; error: CallError }
  | { action: 'allow'; arguments: Arguments }
  | { action: 'require_approval'; arguments: Arguments; rule: string; expiresInSeconds: number };

/** Schemas compile asynchronously, so the calls of an answer are judged before the decision. */
export type JudgedAnswer = ModelFinished & { verdicts: CallVerdict[] };

export type RunInput =
  | { type: 'start'; first: RunStarted | RunRefused }
  | { type: 'cancel' }
  | JudgedAnswer
  | Exclude<Bodies['runs'], ModelFinished>;
