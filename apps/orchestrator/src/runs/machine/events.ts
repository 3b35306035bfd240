import type {
  Actor,
  AgentDefinition,
  Amount,
  ApprovalClosed,
  Charge,
  ContractVerdict,
} from '@belay/messages';
import type {
  ModelAnswer,
  ModelAttempt,
  ProposedCall,
  Requirement,
  RunError,
  ToolNotice,
  TranscriptEntry,
} from '@belay/messages';
import type { Arguments, Call, CallHead, Ending, Order, RunHead } from './state.ts';

// These are stored. A change to one needs a new format and a migration.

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
    // The last two come only to a run that is stopping, so no model sees them.
    | 'withdrawn'
    | 'outcome_unknown';
  message: string;
}

export type CallResult = { result: unknown; error?: undefined } | { error: CallError };

interface ModelWork {
  id: string;
  attempts: ModelAttempt[];
  charge: Charge | null;
  activeMs: number;
}

export interface OfCall {
  callId: string;
  tool: string;
}

/** What the schema, the policies or the limits made of a call. */
export interface Ruling {
  action: 'allow' | 'deny' | 'require_approval' | 'invalid';
  rules: string[];
}

export type CallEvent = OfCall & { ruling?: Ruling } & (
    | {
        type: 'approval.requested';
        approvalId: string;
        arguments: Arguments;
        by: Requirement[];
      }
    | ({ type: 'approval.closed'; approvalId: string } & Pick<
        ApprovalClosed,
        'status' | 'decision' | 'approvers' | 'requirements'
      >)
    | { type: 'tool.requested'; order: Order }
    | { type: 'tool.noticed'; number: number; notice: ToolNotice }
    | ({
        type: 'tool.finished';
        activeMs: number;
        /** Of a call that the gate refused. */
        arguments?: unknown;
        approvers?: string[];
      } & CallResult)
  );

export interface RunStarted {
  type: 'run.started';
  head: RunHead;
  definition: AgentDefinition;
  input: unknown;
  context: Record<string, unknown>;
  by?: Actor;
  /** Of a resumed run: the conversation so far, and the calls of an unfinished turn. */
  inherited?: {
    entries: TranscriptEntry[];
    tokenBound: number;
    turns: number;
    spent: Amount;
    isRepairing: boolean;
    rejections: Record<string, string>;
    calls: Call[];
  };
}

/** A task for an unknown agent: its first event and its last. */
export interface RunRefused {
  type: 'run.refused';
  head: RunHead;
  error: RunError;
}

export type StepEvent =
  | { type: 'model.requested'; id: string; from: number }
  | ({ type: 'model.answered'; calls: (ProposedCall & CallHead)[] } & Omit<ModelAnswer, 'calls'> &
      ModelWork)
  | ({ type: 'model.failed'; said?: string } & ModelWork)
  | { type: 'outage.waiting'; until: number }
  | { type: 'pause.waiting'; from: number }
  | CallEvent
  | { type: 'contract.requested'; id: string }
  | { type: 'contract.passed'; stripped: string[] }
  | { type: 'contract.failed'; errors: Extract<ContractVerdict, { passed: false }>['errors'] }
  | { type: 'run.stopping'; ending: Ending };

export interface RunEnded {
  type: 'run.ended';
  ending: Ending;
}

export type RunEvent = RunStarted | RunRefused | StepEvent | RunEnded;
