import { noticeOf } from '@belay/bus';
import type { Traffic } from '@belay/config';
import type { RowMachine } from '@belay/durable';
import { DEFAULT_TENANT } from '@belay/messages';

type Settings = Traffic['breaker'];

/** One model's health. All replicas share it, and a model that never failed has none. */
export interface Breaker {
  model: string;
  failures: number;
  /** Null while it is closed. */
  nextProbeAt: number | null;
  /** The latest `Retry-After`, which holds whether or not the breaker is open. */
  pausedUntil: number;
  closedAt: number;
  lastFailure: { at: number; detail: string; isOutOfCredit: boolean };
}

export interface Admission {
  model: string;
  settings: Settings;
  at: number;
  isProbe: boolean;
}

export interface Failure {
  detail: string;
  retryAfterMs?: number;
  isOutOfCredit?: boolean;
}

export type BreakerInput =
  | { type: 'probe'; settings: Settings }
  | { type: 'answered'; call: Admission }
  | { type: 'failed'; call: Admission; failure: Failure };

export function stanceOf(
  breaker: Breaker | undefined,
  now: number,
): 'closed' | 'paused' | 'open' | 'due' {
  if (!breaker) return 'closed';
  if (now < breaker.pausedUntil) return 'paused';
  if (breaker.nextProbeAt === null) return 'closed';
  return now < breaker.nextProbeAt ? 'open' : 'due';
}

const cooldownMs = (settings: Settings, isOutOfCredit: boolean): number =>
  Math.ceil(
    1000 * Math.max(settings.cooldownSeconds, isOutOfCredit ? settings.noCreditCooldownSeconds : 0),
  );

export const breakerMachine: RowMachine<Breaker, BreakerInput> = {
  name: 'breakers',
  format: 1,
  decide(breaker, input, { now }) {
    if (input.type === 'failed') return afterFailure(breaker, input.call, input.failure, now);
    if (!breaker || input.type === 'tick') return [];
    if (input.type === 'answered') return afterAnswer(breaker, input.call, now);
    if (stanceOf(breaker, now) !== 'due') return [];
    // The cooldown restarts as the probe leaves, so the calls beside it are still kept out.
    return [
      {
        ...breaker,
        nextProbeAt: now + cooldownMs(input.settings, breaker.lastFailure.isOutOfCredit),
      },
    ];
  },
  // An outage is told once, by when the one before it ended. The failure's text may quote any tenant's request.
  owed({ model, nextProbeAt, closedAt, lastFailure: { at, isOutOfCredit } }) {
    if (nextProbeAt === null) return [];
    const data = { model, isOutOfCredit };
    return [noticeOf(DEFAULT_TENANT, `${model} ${closedAt}`, { type: 'breaker.open', at, data })];
  },
  dueAt: () => null,
};

/** A call that left before the breaker opened does not close it. */
function afterAnswer(breaker: Breaker, { isProbe }: Admission, now: number): Breaker[] {
  if (breaker.nextProbeAt === null)
    return breaker.failures > 0 ? [{ ...breaker, failures: 0 }] : [];
  return isProbe ? [{ ...breaker, failures: 0, nextProbeAt: null, closedAt: now }] : [];
}

function afterFailure(
  breaker: Breaker | undefined,
  call: Admission,
  failure: Failure,
  now: number,
): Breaker[] {
  const { detail, retryAfterMs, isOutOfCredit = false } = failure;
  const lastFailure = { at: now, detail, isOutOfCredit };
  const before = breaker ?? {
    model: call.model,
    failures: 0,
    nextProbeAt: null,
    pausedUntil: 0,
    closedAt: 0,
    lastFailure,
  };
  const pausedUntil = Math.max(before.pausedUntil, retryAfterMs ? now + retryAfterMs : 0);
  const isOpen = before.nextProbeAt !== null;

  // Calls that hung through an outage fail long after it is known, or even over.
  // Likewise all calls of one burst are throttled together, which is one failure.
  const isOldNews =
    call.at < before.closedAt ||
    (isOpen && !call.isProbe) ||
    (retryAfterMs !== undefined && !isOutOfCredit && call.at < before.pausedUntil);
  if (isOldNews) return pausedUntil > before.pausedUntil ? [{ ...before, pausedUntil }] : [];

  const failures = before.failures + 1;
  const opens = isOutOfCredit || (!isOpen && failures >= call.settings.failures);
  const nextProbeAt = opens ? now + cooldownMs(call.settings, isOutOfCredit) : before.nextProbeAt;
  return [{ ...before, failures, nextProbeAt, pausedUntil, lastFailure }];
}
