import type { Actor, Bodies, ModelFinished, Requirement } from '@belay/messages';
import type { Presentation } from '../presenting.ts';
import type { CallError, RunRefused, RunStarted } from './events.ts';
import type { Arguments, Order } from './state.ts';

/** What the gate made of one proposed call, or how a resumed run takes one up again. */
export type CallVerdict =
  | { action: 'invalid' | 'deny'; rules: string[]; arguments: unknown; error: CallError }
  | {
      action: 'allow' | 'require_approval';
      rules: string[];
      arguments: Arguments;
      by?: Requirement[];
    }
  | { action: 'read'; page: Presentation }
  | { action: 'reopen'; terms: Omit<Order, 'commandId' | 'asks'> };

/** Schemas compile asynchronously, so the calls of an answer are judged before the decision. */
export type JudgedAnswer = ModelFinished & { verdicts: CallVerdict[] };

export type RunInput =
  | { type: 'start'; first: RunStarted | RunRefused; verdicts?: CallVerdict[] }
  | { type: 'cancel'; by: Actor }
  | JudgedAnswer
  | Exclude<Bodies['runs'], ModelFinished>;
