/** The reasons of the promises that were rejected, and that nothing has awaited yet. */
export type Rejections = Map<Promise<unknown>, unknown>;

export type Racers = Record<'race' | 'any', (entrants: Iterable<unknown>) => Promise<unknown>>;

/**
 * Runs `work`, and all that follows from it without I/O, in a turn of the event loop that nothing else shares. So an
 * unhandled rejection is its own, and is noted. Otherwise it would end this worker, and each that replays the body.
 * For that turn, `racers` stand in for those of `Promise`.
 */
export function inOwnTurn(work: () => void, unhandled: Rejections, racers: Racers): Promise<void> {
  const note = (reason: unknown, promise: Promise<unknown>): unknown =>
    unhandled.set(promise, reason);
  const forget = (promise: Promise<unknown>): unknown => unhandled.delete(promise);
  const { race, any } = Promise;
  return new Promise((resolve) => {
    setImmediate(() => {
      process.on('unhandledRejection', note).on('rejectionHandled', forget);
      Object.assign(Promise, racers);
      work();
    });
    setImmediate(() => {
      Object.assign(Promise, { race, any });
      process.off('unhandledRejection', note).off('rejectionHandled', forget);
      resolve();
    });
  });
}
