import type {
  ChildWork,
  CommandRef,
  Settlement,
  StoredResult,
  Tally,
  ToolJob,
  ToolNotice,
  ToolOutcome,
} from '@belay/messages';

/** A settlement, with what only tool-runner itself can say. */
export type Report = Settlement & { mayHaveActed?: true; stored?: StoredResult };

type Phase =
  /** `isReported` once it has waited so long that the webhooks are told. */
  | { at: 'queued'; since: number; isReported: boolean }
  | { at: 'paused'; since: number }
  | { at: 'backoff'; until: number }
  | {
      at: 'claimed';
      claimId?: string;
      since: number;
      heardAt: number;
      /** Its lease has run out, and the worker has until then to be heard. */
      graceUntil?: number;
      hasOverrun: boolean;
      /** A repeat of its claim has had it too, so no one request can say that no worker has it. */
      isRecovered?: true;
    }
  /** Its worker has said that the result will come with its token. */
  | { at: 'later'; until: number }
  /** A child run has it. `heard` is the number of that run's last report. */
  | { at: 'delegated'; runId: string; heard: number }
  /** The knowledge service has it. */
  | { at: 'referred' }
  /** Its result is lost, and an operator is asked. */
  | { at: 'unknown'; approvalId: string; reason: string }
  /** The question is being withdrawn. `outcome` stands unless the operator decided first. */
  | { at: 'resolving'; approvalId: string; outcome: ToolOutcome };

export type Claimed = Phase & { at: 'claimed' };

interface AnyCall extends CommandRef {
  tenant: string;
  traceparent?: string;
  createdAt: number;
  attempts: number;
  activeMs: number;
  /** The leases whose settle was taken, so that a repeat gets the same answer. */
  settled: string[];
  /** Once it has had a second. Its token stays that of the first, which a service may have kept. */
  firstLease?: string;
  /** The number of the ledger's grant that it runs under, if a limit applies. */
  grant?: number;
  resolvedBy?: string[];
  /** By all children that it has had. */
  child?: ChildWork;
  spent?: Tally;
}

export interface OpenCall extends AnyCall {
  outcome?: undefined;
  job: ToolJob;
  phase: Phase;
  /** The latest one. It outlives its lapse, so that a late result can still be taken. */
  lease?: string;
  isWithdrawn: boolean;
  /** Why a worker gave it back unrun. Only one with its very schema may claim it now. */
  declined?: string;
  notice?: { number: number; notice: ToolNotice };
}

export interface ClosedCall extends AnyCall {
  outcome: ToolOutcome;
  /** Null when a withdrawal or a denial came before the job. */
  job: Pick<ToolJob, 'tool' | 'callId'> | null;
  endedAt: number;
}

export type ToolCall = OpenCall | ClosedCall;

export function isClaimedWith(call: ToolCall | undefined, lease: string): call is OpenCall {
  return call !== undefined && !call.outcome && call.phase.at === 'claimed' && call.lease === lease;
}
