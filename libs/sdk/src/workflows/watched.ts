import { NO_TEXT } from './json.ts';

const awaited = new WeakSet<object>();

/** `await`, `then` and `Promise.all` each ask a promise for its constructor. A subclass would change their timing. */
const WATCHED = Object.create(Object.assign(Object.create(Promise.prototype), NO_TEXT), {
  constructor: {
    get(this: object) {
      awaited.add(this);
      return Promise;
    },
  },
}) as object;

/** Makes a step's promise tell whether the body ever takes its outcome. */
export const watched = (promise: Promise<unknown>): Promise<unknown> =>
  Object.setPrototypeOf(promise, WATCHED) as Promise<unknown>;

export const isAwaited = (promise: Promise<unknown>): boolean => awaited.has(promise);
