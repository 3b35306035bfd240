import type { FieldError } from '../errors.ts';
import type { ModelAttempt } from '../topics/model-calls.ts';
import type { Decision } from './approvals.ts';
import type { Run, Usage, Wait } from './runs.ts';

interface OfCall {
  callId: string;
  tool: string;
}
/** `step` and `place` are of a workflow. `arguments` is JSON text. */
type OwnCall = OfCall & { step?: string; place?: string; arguments: string };
type Arguments = Record<string, unknown>;
type Stage = 'input' | 'output';

export interface ToldError {
  code: string;
  message: string;
  /** The code that a child ended with. */
  cause?: string;
}

interface EventData {
  'run.started': {
    agent: string;
    agentVersion: number;
    input: unknown;
    deltas: 'final' | 'provisional' | 'none';
    threadId?: string;
    /** The browser's name for the message of a chat. */
    messageId?: string;
    /** `input` is a history, and no model is called. */
    isImport?: true;
    resumedFrom?: string;
    forkedFrom?: string;
    parentRunId?: string;
  };
  'thread.waiting': object;
  'thread.entered': object;
  /** A chat's next message waits for the thread. */
  'thread.wanted': object;
  /** It lets that go first, and waits for the thread again once its calls have ended. */
  'thread.left': object;
  'thread.imported': object;
  'context.requested': { name: string; tool: string };
  'context.returned': { name: string; text: string };
  'model.requested': { modelCallId: string };
  'model.answered': {
    modelCallId: string;
    model: string;
    text: string;
    /** As live text gives it, if `text` has placeholders. */
    shownText?: string;
    /** If the agent shows it. */
    reasoning?: string;
    /** `arguments` is the text that the model wrote. */
    calls: (OfCall & { arguments: string })[];
    finish: 'complete' | 'cut' | 'refused' | 'paused';
    attempts: ModelAttempt[];
    usage: Usage;
  };
  'model.failed': {
    modelCallId: string;
    attempts: ModelAttempt[];
    usage: Usage | null;
    text?: string;
    shownText?: string;
  };
  /** The answer of a critic, a planner or a summary. */
  'model.consulted': Omit<EventData['model.answered'], 'calls'>;
  'opinion.read': { value?: unknown; error?: string };
  'strategy.moved': { move: string; say?: string; isRetry?: boolean; calls?: OwnCall[] };
  'code.began': { callId: string; code: string };
  'code.stopped': { calls?: OwnCall[] };
  'code.resumed': object;
  'compaction.began': object;
  'compaction.ended': { summary?: string };
  'wait.began': OfCall & Wait;
  'event.received': { name: string; data: unknown };
  /** A child has started, or what it waits for from outside has changed. */
  'child.noticed': OfCall & { runId: string; waits: Wait[] };
  /** An outside agent's request. `input` is the newest message of its user, if that is new. */
  'client.requested': { messages: number; newMessages: number; input?: string };
  /** It has been given an answer, or the calls that passed the gate. */
  'client.replied': { finish: 'complete' | 'cut' | 'refused' };
  'client.left': object;
  'client.joined': object;
  /** Its limits have counted an outside agent's call. */
  'tool.counted': OfCall;
  'outage.waiting': { until: string };
  'pause.waiting': object;
  'approval.requested': OfCall & { approvalId: string; rule: string; arguments: Arguments };
  'approval.closed': OfCall & {
    approvalId: string;
    status: string;
    decision: Decision | null;
    approvers: string[];
  };
  'confirmation.requested': OfCall & Wait & { questionId: string; arguments: Arguments };
  /** Without `isConfirmed`, it has expired or was withdrawn. */
  'confirmation.closed': OfCall & { questionId: string; isConfirmed?: boolean };
  'limit.requested': OfCall & { arguments: Arguments };
  /** It is judged once the call `behind` has ended, since it may be a repeat. */
  'tool.deferred': OfCall & { behind: string };
  'tool.requested': OfCall & { arguments: Arguments };
  'tool.progress': Partial<OfCall> & { progress: unknown };
  'tool.later': Partial<OfCall> & { until: string };
  'tool.old_code': Partial<OfCall> & { reason: string };
  'tool.retrying': Partial<OfCall>;
  'tool.out_of_time': Partial<OfCall>;
  'tool.paused': Partial<OfCall>;
  'tool.unpaused': Partial<OfCall>;
  'tool.outcome_unknown': Partial<OfCall> & { approvalId: string };
  'tool.finished': OfCall & {
    result?: unknown;
    error?: ToldError;
    told?: string;
    withheld?: string;
    childRunId?: string;
    /** It was not made again, and has the earlier result. */
    isRepeat?: true;
    /** The event that ended that earlier call. */
    repeatOf?: { runId: string; seq: number };
    /** Who answered its question, or settled its lost result. */
    approvers?: string[];
    /** A trial's stub answered it. */
    isStubbed?: true;
    /** Of a call that the rules refused, or that was stubbed. */
    ruling?: { action: string; rules: string[] };
  };
  'contract.requested': { stage: Stage };
  'contract.delegated': { stage: Stage; tool: string };
  'contract.returned': { tool: string; action: string };
  'contract.passed': { stage: Stage; stripped: string[] };
  'contract.failed': { stage: Stage; errors: FieldError[] };
  'run.stopping': { status: Run['status'] };
  'run.completed': { output: unknown };
  'run.failed': { error: NonNullable<Run['error']> };
  'run.cancelled': object;
}

/** A later release may add types. */
export type KnownEvent = {
  [Type in keyof EventData]: { seq: number; type: Type; at: string; data: EventData[Type] };
}[keyof EventData];
