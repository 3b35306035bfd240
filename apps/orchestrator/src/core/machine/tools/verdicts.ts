import type { LimitAsk, Requirement } from '@belay/messages';
import type { Vault } from '@belay/pii';

// What is decided about a call, and what comes of it. These are stored.

export type Arguments = Record<string, unknown>;

/** The event that holds a whole result. */
export interface Source {
  runId: string;
  seq: number;
}

/** One command to run a call. A call that a limit stops for a person needs a second. */
export interface Order {
  commandId: string;
  arguments: Arguments;
  /** What these arguments have been approved under. */
  approved: Requirement[];
  /** When an earlier run asked for it, if a worker may have run it then. */
  inDoubtSince?: number;
  /** That of an earlier try at the same call. */
  idempotencyKey?: string;
  /** With any of these, the command goes by way of the ledger. */
  asks: LimitAsk[];
  /** The policy wants a person asked, once the limits are known not to deny the call. */
  thenAsk?: Requirement[];
}

/** One question about a call, either to its run's user or to staff. */
export interface Asking {
  approvalId: string;
  arguments: Arguments;
  by: Requirement[];
  /** What the other side has agreed to already, and what it is asked next. */
  approved?: Requirement[];
  thenAsk?: Requirement[];
}

/** When a confirmation that is asked for at `now` expires. Undefined for a question to staff. */
export function confirmUntil({ by }: Asking, now: number): number | undefined {
  if (!by[0]?.isOfUser) return undefined;
  return now + Math.ceil(1000 * Math.min(...by.map(({ expiresInSeconds }) => expiresInSeconds)));
}

export interface CallError {
  code:
    | 'tool_failed'
    | 'invalid_arguments'
    | 'unknown_tool'
    | 'denied'
    | 'rejected'
    | 'approval_expired'
    | 'limit_exceeded'
    | 'already_done'
    | 'wait_expired'
    | 'result_withheld'
    // No model of the run reads the last two, which come only to calls that are called off.
    | 'withdrawn'
    | 'outcome_unknown';
  message: string;
  /** The code that a child ended with. */
  cause?: string;
}

export type CallResult = { result: unknown; error?: undefined } | { error: CallError };

/** What the schema, the policies or the limits made of a call. */
export interface Ruling {
  action: 'allow' | 'deny' | 'require_approval' | 'confirm' | 'invalid';
  rules: string[];
}

export interface Presentation {
  /** Absent when the model reads the result as it is. */
  told?: string;
  isExcerpt?: true;
  /** Why the model was not shown it. */
  withheld?: string;
  /** What code or a strategy is given, where that is not the result as it is. */
  shown?: CallResult;
  vault?: Vault;
}

/** What the gate made of one proposed call, or how a resumed run takes one up again. */
export type CallVerdict =
  | { action: 'invalid' | 'deny'; rules: string[]; arguments: unknown; error: CallError }
  | {
      action: 'allow' | 'require_approval' | 'confirm';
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
