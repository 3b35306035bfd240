import type { Log } from '@belay/telemetry';
import pRetry from 'p-retry';

interface Effort {
  doing: string;
  log: Log;
  signal?: AbortSignal;
  /** How many failures are routine, and not worth a line in the log. */
  quietFailures?: number;
}

/** Repeats `attempt` with backoff until it succeeds or `signal` aborts. */
export function persist<Result>(
  { doing, log, signal, quietFailures = 0 }: Effort,
  attempt: () => Promise<Result>,
): Promise<Result> {
  // p-retry gives up on a TypeError, but no fault may stop a consumer or skip its messages.
  const wrapped = (count: number): Promise<Result> =>
    attempt().catch((err: unknown) => {
      if (!signal?.aborted && count > quietFailures)
        log.warn({ err }, `${doing} failed, and will be tried again`);
      throw new Error(`${doing} failed`, { cause: err });
    });
  return pRetry(wrapped, { retries: Infinity, minTimeout: 100, maxTimeout: 3000, signal });
}
