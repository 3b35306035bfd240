import { randomUUID } from 'node:crypto';
import { atOnceIfQuiet } from '@belay/store';

/** Time and chance. Services reach both through this, so that a simulator can replace them. */
export interface Clock {
  now(): number;
  /** Runs `task` once the work at hand is done. With `isQuiet` it need not wait for other events. */
  soon(task: () => void, isQuiet?: boolean): void;
  /** Gives a function that cancels it. */
  after(ms: number, task: () => void): () => void;
  /** Unique and unguessable. */
  token(): string;
}

export const systemClock: Clock = {
  now: Date.now,
  soon: (task) => void setImmediate(task),
  after(ms, task) {
    const timer = setTimeout(task, ms);
    return () => clearTimeout(timer);
  },
  token: randomUUID,
};

/** For a store across a network. An embedded one may answer without a turn of the loop. */
export const clusterClock: Clock = { ...systemClock, soon: atOnceIfQuiet };
