const FAILURES_TO_OPEN = 3;
const COOLDOWN_MS = 30_000;

export interface Breaker {
  failures: number;
  /** Null while it is closed. */
  nextProbeAt: number | null;
}

export const CLOSED: Breaker = { failures: 0, nextProbeAt: null };

/** The breaker after it lets a call through, or undefined if it does not. */
export function admit(breaker: Breaker, now: number): Breaker | undefined {
  if (breaker.nextProbeAt === null) return breaker;
  // The cooldown restarts as the probe leaves, so the calls beside it are still kept out.
  return now >= breaker.nextProbeAt ? { ...breaker, nextProbeAt: now + COOLDOWN_MS } : undefined;
}

export function afterFailure({ failures, nextProbeAt }: Breaker, now: number): Breaker {
  const opens = failures + 1 >= FAILURES_TO_OPEN;
  return { failures: failures + 1, nextProbeAt: nextProbeAt ?? (opens ? now + COOLDOWN_MS : null) };
}
