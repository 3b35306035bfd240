import type { Decision, FieldError, ModelAttempt, ModelDelta, Run, Usage } from '@belay/messages';

interface OfCall {
  callId: string;
  tool: string;
}
type Arguments = Record<string, unknown>;
type Stage = 'input' | 'output';

export interface CallError {
  code: string;
  message: string;
}

interface EventData {
  'run.started': {
    agent: string;
    agentVersion: number;
    input: unknown;
    deltas: 'final' | 'provisional' | 'none';
    threadId?: string;
    resumedFrom?: string;
  };
  'thread.waiting': object;
  'thread.entered': object;
  'context.requested': { name: string; tool: string };
  'context.returned': { name: string; text: string };
  'model.requested': { modelCallId: string };
  'model.answered': {
    modelCallId: string;
    model: string;
    text: string;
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
  };
  'outage.waiting': { until: string };
  'pause.waiting': object;
  'approval.requested': OfCall & { approvalId: string; rule: string; arguments: Arguments };
  'approval.closed': OfCall & {
    approvalId: string;
    status: string;
    decision: Decision | null;
    approvers: string[];
  };
  'limit.requested': OfCall & { arguments: Arguments };
  'tool.requested': OfCall & { arguments: Arguments };
  'tool.retrying': Partial<OfCall>;
  'tool.out_of_time': Partial<OfCall>;
  'tool.paused': Partial<OfCall>;
  'tool.unpaused': Partial<OfCall>;
  'tool.outcome_unknown': Partial<OfCall> & { approvalId: string };
  'tool.finished': OfCall & {
    result?: unknown;
    error?: CallError;
    told?: string;
    withheld?: string;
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
export type RunEvent = {
  [Type in keyof EventData]: { seq: number; type: Type; at: string; data: EventData[Type] };
}[keyof EventData];

export type StreamEvent = RunEvent | ModelDelta;

export const isLast = ({ type }: StreamEvent): boolean =>
  type === 'run.completed' || type === 'run.failed' || type === 'run.cancelled';
