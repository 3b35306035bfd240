import type { Log } from '@belay/telemetry';
import pRetry from 'p-retry';

/** Repeats `attempt` with backoff until it succeeds or `signal` aborts. */
export function persist<Result>(
  { doing, log, signal }: { doing: string; log: Log; signal?: AbortSignal },
  attempt: () => Promise<Result>,
): Promise<Result> {
  // p-retry gives up on a TypeError, but no fault may stop a consumer or skip its messages.
  const wrapped = (): Promise<Result> =>
    attempt().catch((err: unknown) => {
      if (!signal?.aborted) log.warn({ err }, `${doing} failed, and will be tried again`);
      throw new Error(`${doing} failed`, { cause: err });
    });
  return pRetry(wrapped, { retries: Infinity, minTimeout: 100, maxTimeout: 3000, signal });
}
