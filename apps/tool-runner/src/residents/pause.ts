import type { Clock } from '@belay/durable';

/** It ends early if `signal` aborts. */
export function pause(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      cancel();
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const cancel = clock.after(signal?.aborted ? 0 : ms, end);
    signal?.addEventListener('abort', end);
  });
}
