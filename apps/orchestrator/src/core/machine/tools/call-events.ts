import type { CallFinished, OfCall } from '../events.ts';
import type { CallHead } from '../state.ts';
import type { CallError } from './verdicts.ts';

export const WITHDRAWN: CallError = {
  code: 'withdrawn',
  message: 'The run stopped before this call ran.',
};

export const UNREPORTED: CallError = {
  code: 'outcome_unknown',
  message: 'This call was handed out, and it may have run.',
};

export const STILL_PENDING: CallError = {
  code: 'already_done',
  message:
    'This call was made earlier in the conversation, and is still pending. Do not repeat it.',
};

export const ofCall = ({ id, tool }: CallHead): OfCall => ({ callId: id, tool });

export function finish(call: CallHead, result: unknown): CallFinished {
  return { type: 'tool.finished', ...ofCall(call), result, activeMs: 0 };
}

export function refuse(call: CallHead, error: CallError, args?: unknown): CallFinished {
  return { type: 'tool.finished', ...ofCall(call), arguments: args, error, activeMs: 0 };
}
