import type { Actor, Bodies, ChildCommand, ModelFinished, Requirement } from '@belay/messages';
import type { Presentation } from '../presenting.ts';
import type { CallError, CallResult, Ruling, RunRefused, RunStarted } from './events.ts';
import type { Arguments, Order, Source } from './state.ts';

/** What the gate made of one proposed call, or how a resumed run takes one up again. */
export type CallVerdict =
  | { action: 'invalid' | 'deny'; rules: string[]; arguments: unknown; error: CallError }
  | {
      action: 'allow' | 'require_approval';
      rules: string[];
      arguments: Arguments;
      by?: Requirement[];
    }
  | {
      action: 'repeat';
      source: Source;
      outcome: CallResult;
      arguments?: Arguments;
      isAlreadyDone?: boolean;
    }
  | { action: 'stub'; ruling: Ruling; arguments: Arguments; outcome: CallResult }
  | { action: 'read'; page: Presentation }
  | { action: 'reopen'; terms: Omit<Order, 'commandId' | 'asks'> };

/** A text that is known to meet the run's output contract, and what it holds. */
export interface PlainOutput {
  text: string;
  value: unknown;
}

/** Schemas compile asynchronously, so an answer is judged before the decision. */
export type JudgedAnswer = ModelFinished & { verdicts: CallVerdict[]; plain?: PlainOutput };

/** By the ids of calls that no model made. */
export interface CallsJudged {
  type: 'calls.judged';
  verdicts: Record<string, CallVerdict>;
}

export interface Start {
  type: 'start';
  first: RunStarted | RunRefused;
  verdicts?: CallVerdict[];
  /** Of a child whose call has been withdrawn. */
  cancelledBy?: Actor;
  /** Of a task that has waited in the store. */
  deferredAt?: number | undefined;
}

/** `mark` is the same for a repeat. */
export type FromOutside = { mark?: string; by: Actor } & (
  | { type: 'answer'; questionId: string; answer: unknown }
  | { type: 'event'; name: string; data: unknown }
);

export type RunInput =
  | Start
  | { type: 'cancel'; by: Actor }
  | FromOutside
  | JudgedAnswer
  | CallsJudged
  | Exclude<
      Bodies['runs'],
      ModelFinished | ChildCommand | { type: 'calls.judge' | 'hold.inquire' }
    >;
