import type { CallHold, Charge, CommandRef, ModelOutcome, TimedAttempt } from '@belay/messages';

export interface CallResult {
  outcome: ModelOutcome;
  attempts: TimedAttempt[];
  charge: Charge | null;
  activeMs: number;
  isLapsed?: true;
}

export interface Call extends CommandRef {
  tenant: string;
  traceparent?: string;
  /** Absent if it did not run, or drew on its run's lease. */
  hold?: CallHold;
}

/** It stays so when the call has ended, since its answer goes to its asker and is not stored here. */
export interface ClaimedCall extends Call {
  result?: undefined;
  /** The process that makes it. */
  owner: string;
  /** Tells the owner's first sight of the command from its repeats. */
  claim: number;
  claimedAt: number;
  /** When its present model was asked, if that is not the first. */
  startedAt?: number;
  isWithdrawn?: boolean;
  /** Null while the call only waits in a queue. */
  chargeIfLost: Charge | null;
  /** The models of the chain that it has left behind. */
  passed?: TimedAttempt[];
}

export type CallRow = ClaimedCall | (Call & { result: CallResult });
