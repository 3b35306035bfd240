import { sleep } from './waiting.ts';

export const REAL_TIME = { now: Date.now, advance: sleep };

/** A form of `test` whose `overTime` moves the runtime's clock. That reaches every tenant, so it runs alone. */
export const onMovableClock = (test, clock) =>
  Object.assign((...args) => test(...args), test, {
    overTime: (name, body) => test.alone(name, (t, stack) => body(t, stack, clock)),
  });
