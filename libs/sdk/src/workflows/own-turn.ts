/** The reasons of the promises that were rejected, and that nothing has awaited yet. */
export type Rejections = Map<Promise<unknown>, unknown>;

/**
 * Runs `work`, and all that follows from it without I/O, in a turn of the event loop that nothing else shares. So a
 * rejection in that turn is its own, and is noted. Node would end the process, and then every worker that replays it.
 */
export function inOwnTurn(work: () => void, unhandled: Rejections): Promise<void> {
  const note = (reason: unknown, promise: Promise<unknown>): unknown =>
    unhandled.set(promise, reason);
  const forget = (promise: Promise<unknown>): unknown => unhandled.delete(promise);
  return new Promise((resolve) => {
    setImmediate(() => {
      process.on('unhandledRejection', note).on('rejectionHandled', forget);
      work();
    });
    setImmediate(() => {
      process.off('unhandledRejection', note).off('rejectionHandled', forget);
      resolve();
    });
  });
}
