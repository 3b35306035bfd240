import type { Failure } from '@belay/http';
import type { RunError } from '@belay/messages';
import type { ActiveRun, EndedRun } from '../core/machine/state.ts';
import { waitsOf } from '../core/runs/run-view.ts';

/** A request that its run does not answer. */
export class Unanswered extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

/** Any other is 422: the model did not come to an answer, and a retry would pay for the same. */
const STATUS: Partial<Record<RunError['code'], number>> = {
  budget_exceeded: 402,
  price_unknown: 402,
  model_not_allowed: 403,
  model_request_rejected: 400,
  models_unavailable: 503,
  timeout: 504,
};

export function failureOfEnd({ id, ending }: EndedRun): Failure {
  if (ending.status !== 'failed')
    return { status: 409, code: 'cancelled', message: `The run "${id}" was cancelled.` };
  const status = STATUS[ending.error.code] ?? 422;
  return { status, ...ending.error, retryAfterSeconds: status === 503 ? 1 : undefined };
}

/** What a request is told if its time runs out now. Undefined while the run is at work. */
export function failureOfWait(run: ActiveRun): Failure | undefined {
  const waits = waitsOf(run);
  const {
    tool,
    questionId,
    approvalId = questionId,
  } = waits.find((wait) => wait.approvalId ?? wait.questionId) ?? {};
  if (approvalId) {
    const message = `A call of ${tool} waits for a person, as ${approvalId}. Send the same request again to go on waiting.`;
    return { status: 409, code: 'approval_pending', message, retryAfterSeconds: 1 };
  }
  if (waits.some(({ kind }) => kind === 'pause')) {
    const message = 'An operator has paused this. Send the request again later.';
    return { status: 503, code: 'paused', message, retryAfterSeconds: 10 };
  }
  if (run.step.at !== 'outage') return undefined;
  const message = 'No model answers. Send the request again later.';
  return { status: 503, code: 'models_unavailable', message, retryAfterSeconds: 1 };
}
