import { randomUUID } from 'node:crypto';

/** Time and chance. Services reach both through this, so that a simulator can replace them. */
export interface Clock {
  now(): number;
  /** Milliseconds that no setting of the clock moves, for ages and deadlines within one process. */
  steady(): number;
  /** Runs `task` once the work at hand is done. */
  soon(task: () => void): void;
  /** Gives a function that cancels it. */
  after(ms: number, task: () => void): () => void;
  /** Unique and unguessable. */
  token(): string;
}

export const systemClock: Clock = {
  now: Date.now,
  steady: () => Math.floor(performance.now()),
  soon: (task) => void setImmediate(task),
  after(ms, task) {
    const timer = setTimeout(task, ms);
    return () => clearTimeout(timer);
  },
  token: randomUUID,
};
