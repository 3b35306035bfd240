import type { Clock } from '@belay/durable';
import { type Charge, costOf, type Grant, type ModelCall, type TokenUsage } from '@belay/messages';
import type { CallResult, TimedAttempt } from '../calls/model-call-machine.ts';
import {
  type Completion,
  type Prompt,
  type Provider,
  ProviderFailure,
} from '../providers/provider.ts';
import type { Models } from './models.ts';

/** Keeps an answer within what a topic and a run's journal take. No output limit comes near. */
const MAX_ANSWER_CHARACTERS = 4_000_000;
const MAX_CALLS_IN_ANSWER = 1000;

export interface Errand {
  call: ModelCall;
  grant: Grant;
  prompt: Prompt;
  /** Aborts when the run withdraws the call or has no time left. */
  signal: AbortSignal;
}

/** Without reported usage the hold is charged whole, since the provider may bill that much. */
export function chargeOf(model: string, grant: Grant, index: number, usage?: TokenUsage): Charge {
  const price = grant.prices[index];
  const { inputTokens, outputTokens } = usage ?? grant.worstCase;
  const nanos = !price ? '0' : usage ? String(costOf(usage, price)) : grant.worstCase.nanos;
  return { model, inputTokens, outputTokens, nanos, estimated: !usage, priced: Boolean(price) };
}

/** Moves down the chain past failures that cost nothing. One hold pays for one that may not. */
export async function callChain(
  models: Models,
  clock: Clock,
  errand: Errand,
): Promise<Omit<CallResult, 'activeMs'>> {
  const { call, grant, signal } = errand;
  const attempts: TimedAttempt[] = [];

  for (const [index, model] of call.models.entries()) {
    if (signal.aborted) return { outcome: { kind: 'interrupted' }, attempts, charge: null };
    const provider = models.providerOf(model);
    const start = clock.now();
    const note = (result: TimedAttempt['result'], detail?: string): void =>
      void attempts.push({
        model,
        provider: provider?.name,
        result,
        detail,
        start,
        end: clock.now(),
      });

    if (!provider || !models.admits(model, start)) {
      note('skipped', provider ? 'Its breaker is open.' : 'It is no longer in belay.yaml.');
      continue;
    }
    const result = await attempt(provider, clock, errand);
    if (!(result instanceof ProviderFailure)) {
      models.succeeded(model);
      note('answered');
      const charge = chargeOf(model, grant, index, result.usage);
      return { outcome: { kind: 'answered', answer: result.answer }, attempts, charge };
    }

    note(result.kind, result.message);
    if (result.kind === 'rejected') {
      const error = {
        code: 'model_request_rejected',
        message: `${model}: ${result.message}`,
      } as const;
      return { outcome: { kind: 'failed', error }, attempts, charge: null };
    }
    if (!signal.aborted) models.failed(model, clock.now());
    if (result.kind === 'lost') {
      const kind = signal.aborted ? 'interrupted' : 'unanswered';
      return { outcome: { kind }, attempts, charge: chargeOf(model, grant, index) };
    }
  }
  return { outcome: { kind: 'unanswered' }, attempts, charge: null };
}

/** Has a deadline of its own, because the SDKs' timeouts do not cover a stalled body. */
async function attempt(
  provider: Provider,
  clock: Clock,
  { prompt, signal }: Errand,
): Promise<Completion | ProviderFailure> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const cancelDeadline = clock.after(provider.timeoutMs, abort);
  signal.addEventListener('abort', abort);
  try {
    const completion = await provider.complete(prompt, controller.signal);
    const { answer } = completion;
    if (
      answer.calls.length > MAX_CALLS_IN_ANSWER ||
      JSON.stringify(answer).length > MAX_ANSWER_CHARACTERS
    ) {
      return new ProviderFailure('lost', 'The answer was too large to keep.');
    }
    return completion;
  } catch (error) {
    if (signal.aborted) return new ProviderFailure('lost', 'The run stopped the call.');
    if (controller.signal.aborted)
      return new ProviderFailure('lost', `No answer in ${provider.timeoutMs / 1000} s.`);
    if (error instanceof ProviderFailure) return error;
    throw error;
  } finally {
    cancelDeadline();
    signal.removeEventListener('abort', abort);
  }
}
