// A workflow that computes for long lets other runs have the process, by a sleep of no time.

const MAX_STRETCH_MS = 250;

/** Is called as a stretch of work begins. What it gives says whether to take the break with that key. */
export type Breaks = () => (key: string) => boolean;

export const timedBreaks: Breaks = () => {
  const breakAt = performance.now() + MAX_STRETCH_MS;
  return () => performance.now() > breakAt;
};

/** For a replay, whose machine may be faster or slower. `keys` are those of the recorded calls. */
export const recordedBreaks =
  (keys: Set<string | undefined>): Breaks =>
  () =>
  (key) =>
    keys.has(key);
