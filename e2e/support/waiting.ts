import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Gives the first truthy answer of `check`. The limit only stops a test that would hang. */
export async function until(check) {
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(50)) {
    const found = await check();
    if (found) return found;
  }
  throw new Error(`Never true: ${check}`);
}

export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)));

/** A promise that the test resolves, with `open()`. */
export function latch() {
  const { promise, resolve } = Promise.withResolvers();
  return Object.assign(promise, { open: () => resolve() });
}
