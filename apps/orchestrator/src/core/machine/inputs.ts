import type { Actor, Bodies, ChildCommand, ModelFinished, ToolFinished } from '@belay/messages';
import type { ClientInput, ClientRequest } from './client/client-state.ts';
import type { RunRefused, RunStarted } from './events.ts';
import type { CallVerdict } from './tools/verdicts.ts';

/** A text that is known to meet the run's output contract, and what it holds. */
export interface PlainOutput {
  text: string;
  value: unknown;
}

/** Schemas compile asynchronously, so an answer is judged before the decision. */
export type JudgedAnswer = ModelFinished & { verdicts: CallVerdict[]; plain?: PlainOutput };

/** If it brings a body's stop, the verdicts on those steps may come with it. */
export type JudgedResult = ToolFinished & { verdicts?: CallVerdict[] };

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
  /** An outside agent's first. */
  request?: ClientRequest;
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
  | ClientInput
  | JudgedAnswer
  | JudgedResult
  | CallsJudged
  | Exclude<
      Bodies['runs'],
      ModelFinished | ToolFinished | ChildCommand | { type: 'calls.judge' | 'hold.inquire' }
    >;
