import { BelayError } from '@belay/messages';
import type { Log } from '@belay/telemetry';
import pRetry from 'p-retry';

interface Retrying {
  doing: string;
  log: Log;
  signal?: AbortSignal;
  /** How many failures are routine, and not worth a line in the log. */
  quietFailures?: number;
}

const isWaitForRoom = (error: unknown): boolean =>
  error instanceof BelayError && error.code === 'too_many_requests';

/** Repeats `attempt` with backoff until it succeeds or `signal` aborts. */
export function keepTrying<Result>(
  { doing, log, signal, quietFailures = 0 }: Retrying,
  attempt: () => Promise<Result>,
): Promise<Result> {
  // p-retry gives up on a TypeError, but no fault may stop a consumer or skip its messages.
  const wrapped = (count: number): Promise<Result> =>
    attempt().catch((err: unknown) => {
      // Waiting for room may last, and is worth one line.
      const isQuiet = count <= quietFailures || (isWaitForRoom(err) && count > 1);
      if (!signal?.aborted && !isQuiet)
        log.warn({ err }, `${doing} failed, and will be tried again`);
      throw new Error(`${doing} failed`, { cause: err });
    });
  return pRetry(wrapped, { retries: Infinity, minTimeout: 100, maxTimeout: 3000, signal });
}
