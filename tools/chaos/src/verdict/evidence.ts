import type { Caps } from '../business/orders.ts';

// What was seen from outside Belay. Times are in milliseconds.

export interface ModelCall {
  order: string;
  turn: number;
}

/** A request that reached the shop. */
export interface Payment {
  order: string;
  amount: number;
  at: number;
  isPaid: boolean;
}

/** The approver's yes, from before it was sent. */
export interface Consent {
  order: string;
  amount: number;
  at: number;
}

export interface Ending {
  status: string;
  /** The error's code. */
  failure?: string;
  refunded?: boolean;
}

export type Witness = 'customer' | 'events' | 'list' | 'results';

export interface RunSeen {
  order: string;
  askedAt: number;
  endedAt?: number;
  /** What Belay said in place of the run. */
  refusal?: string;
  /** Every end that each witness told of. One that was asked and knew of none has an empty list. */
  endings: Partial<Record<Witness, Ending[]>>;
}

export interface Evidence {
  caps: Caps;
  runs: RunSeen[];
  modelCalls: ModelCall[];
  payments: Payment[];
  consents: Consent[];
  forgottenDecisions: string[];
  /** By Belay's own books, once all is at rest. */
  budget: { spentCents: number; heldCents: number };
  /** Whether a last refund of all the room under the limit was paid, as it is if nothing is held. */
  isRoomFree: boolean;
  unauditedPayments: string[];
  crashes: string[];
}

export function endingOf(run: { status: string; error?: unknown; output?: unknown }): Ending {
  const { code: failure } = (run.error ?? {}) as { code?: string };
  const { refunded } = (run.output ?? {}) as { refunded?: boolean };
  return { status: run.status, failure, refunded };
}
