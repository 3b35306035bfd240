import { createContext, Script } from 'node:vm';

// Two ways to stop work that a user's rule, schema or pattern has made endless.

const TIME_LIMIT_MS = 1000;

let stepsLeft = Infinity;

/** Runs work that counts its steps with `spend`, and throws once it has taken too many. */
export function withinSteps<Result>(steps: number, work: () => Result): Result {
  if (stepsLeft !== Infinity) return work();
  stepsLeft = steps;
  try {
    return work();
  } finally {
    stepsLeft = Infinity;
  }
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw new Error('It takes too many steps. Simplify it, or give it less text');
}

const call = new Script('work()');
let context: { work?: () => unknown } | undefined;

/** For a library that cannot count its steps. It costs a thread, so it is kept off the usual path. */
export function withinTime<Result>(work: () => Result): Result {
  context ??= createContext({});
  context.work = work;
  const before = stepsLeft;
  try {
    return call.runInContext(context, { timeout: TIME_LIMIT_MS }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    // Work that is cut off runs no `finally`.
    stepsLeft = before;
    throw new Error(`It takes over ${TIME_LIMIT_MS} ms. Simplify it`, { cause: error });
  } finally {
    context.work = undefined;
  }
}
