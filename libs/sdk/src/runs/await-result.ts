import { type Approval, BelayError, type Decision, type Run, type Wait } from '@belay/messages';
import type { Api } from '../api.ts';
import { checkTimeout, isObject, refuse } from '../checks.ts';
import { RunFailedError, RunTimeoutError } from './errors.ts';
import { type StreamEvent, waitsIn } from './events.ts';
import { RunReader } from './run-reader.ts';
import { Reporter, type RunResult } from './report.ts';

const APPROVAL_WAIT_SECONDS = 60;

export type CallDecision = Extract<Decision, { decision: 'approve' | 'reject' | 'modify' }>;

export type Question = Wait & { questionId: string; question: string };

export interface ResultOptions {
  /** Cancels the run, and throws the signal's reason. */
  signal?: AbortSignal;
  /** When to stop waiting and throw a RunTimeoutError. The run goes on. */
  timeoutSeconds?: number;
  /** Asked about each gated call, one at a time. Without an answer, the call waits for somebody else. */
  onApproval?(approval: Approval): CallDecision | undefined | Promise<CallDecision | undefined>;
  /** Asked each question of the run and its team. With undefined, the question stays open. */
  onQuestion?(question: Question): unknown;
  onEvent?(event: StreamEvent): void;
}

export function checkResultOptions({ timeoutSeconds, signal }: ResultOptions): void {
  signal?.throwIfAborted();
  checkTimeout('timeoutSeconds', timeoutSeconds);
}

/** Gives whether it is still open. */
async function ask(api: Api, id: string, { onApproval, signal }: ResultOptions): Promise<boolean> {
  const approval = await api.approval(id, { waitSeconds: APPROVAL_WAIT_SECONDS, signal });
  const decision = approval.status === 'pending' ? await onApproval?.(approval) : undefined;
  if (decision === undefined || decision === null) return approval.status === 'pending';
  if (!isObject(decision))
    refuse(
      'onApproval',
      "Give { decision: 'approve' }, { decision: 'reject', reason } or nothing.",
    );
  await api.decide(id, { digest: approval.digest, ...decision }).catch(unlessTooLate);
  return false;
}

/** Somebody else was quicker, or it has expired. */
function unlessTooLate(error: unknown): void {
  if (!(error instanceof BelayError && error.code === 'conflict')) throw error;
}

/** Gives whether it is left to somebody else. */
async function attend(
  api: Api,
  runId: string,
  wait: Wait,
  options: ResultOptions,
): Promise<boolean> {
  const { kind, approvalId, questionId } = wait;
  if (kind === 'approval' && approvalId && options.onApproval) return ask(api, approvalId, options);
  // Only the run's user can give that.
  if (kind === 'confirmation') return true;
  const answer = questionId ? await options.onQuestion?.(wait as Question) : undefined;
  if (!questionId || answer === undefined) return Boolean(approvalId ?? questionId);
  await api.answer(runId, questionId, answer).catch(unlessTooLate);
  return false;
}

/** A run that is waited for anew tells of its old waits too. */
async function noticeOf(
  api: Api,
  runId: string,
  { approvalId, questionId }: Wait,
): Promise<string | undefined> {
  const { waitingFor } = await api.get(runId);
  const wait = waitingFor.find(
    (one) => one.approvalId === approvalId && one.questionId === questionId,
  );
  if (!wait) return undefined;
  if (wait.kind === 'confirmation')
    return `The run ${runId} waits for its user to confirm a call of ${wait.tool}, in a chat or with that user's token.`;
  const what = questionId
    ? `to answer ${JSON.stringify(wait.question)}. Pass onQuestion, or see "belay runs show ${runId}".`
    : wait.kind === 'approval'
      ? `to approve a call of ${wait.tool}. Pass onApproval, or see "belay approvals".`
      : `to say what became of a call of ${wait.tool}. See "belay approvals".`;
  return `The run ${runId} waits for a person ${what}`;
}

export async function awaitResult(
  api: Api,
  id: string,
  options: ResultOptions,
  onNotice: (message: string) => void,
): Promise<RunResult> {
  const { signal: given, timeoutSeconds, onEvent } = options;
  const reporter = new Reporter();
  const stopping = new AbortController();
  const signal = given ? AbortSignal.any([given, stopping.signal]) : stopping.signal;
  const timeUp = Symbol('time up');
  const timer = timeoutSeconds && setTimeout(() => stopping.abort(timeUp), timeoutSeconds * 1000);
  let asking = Promise.resolve();
  const asked = new Set<string | undefined>();

  function hear(event: StreamEvent): void {
    reporter.note(event);
    onEvent?.(event);
    for (const wait of waitsIn(event)) {
      if (asked.has(wait.approvalId ?? wait.questionId)) continue;
      asked.add(wait.approvalId ?? wait.questionId);
      asking = asking
        .then(() => attend(api, id, wait, { ...options, signal }))
        .then((isLeft) => (isLeft ? noticeOf(api, id, wait).catch(() => undefined) : undefined))
        .then((notice) => void (notice && !signal.aborted && onNotice(notice)))
        .catch((error: unknown) => stopping.abort(error));
    }
  }

  const reader = new RunReader(api, id);
  let ended: Run | undefined;
  try {
    // A stream costs far more than one answer, so it is for a run that is watched, or that has to wait.
    ended = onEvent ? undefined : await reader.untilHalted(hear, signal);
    if (!ended) await reader.follow(hear, signal);
  } catch (error) {
    if (given?.aborted) await api.cancel(id);
    if (signal.reason !== timeUp) throw signal.aborted ? signal.reason : error;
    const message = `The run ${id} did not end in ${timeoutSeconds} s. It goes on, unless you cancel it.`;
    const run = await reader.catchUp((event) => reporter.note(event));
    throw new RunTimeoutError(message, reporter.reportOn(run));
  } finally {
    clearTimeout(timer);
    if (asked.size > 0) stopping.abort();
  }

  const report = reporter.reportOn(ended ?? (await api.get(id)));
  const { status, output, error } = report.run;
  if (status === 'completed') return { output, ...report };
  if (error?.code === 'timeout') throw new RunTimeoutError(error.message, report);
  throw new RunFailedError(error?.code ?? 'cancelled', error?.message ?? '', report);
}
