/** `clock`, moved by the stack's `aheadMs`. A step forward is time that passed, and a step back only sets the date. */
export function movedBy(stack, clock) {
  let [seenMs, passedMs] = [stack.aheadMs, 0];
  return {
    ...clock,
    now: () => Date.now() + stack.aheadMs,
    steady() {
      passedMs += Math.max(0, stack.aheadMs - seenMs);
      seenMs = stack.aheadMs;
      return clock.steady() + passedMs;
    },
  };
}
