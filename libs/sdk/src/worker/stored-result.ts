export const UNSTORED = '$unstored';

/** JSON would make `{}` of these, which reads as "none". Their content stays out, since `cache.set` returns the whole cache. */
function markLoss(_key: string, value: unknown): unknown {
  if (value instanceof Promise) return { [UNSTORED]: 'A promise is not JSON. Await it.' };
  return value instanceof Map || value instanceof Set
    ? { [UNSTORED]: 'A Map or a Set is not JSON. Return an object or a list.' }
    : value;
}

/** What a tool has returned, as it is sent and stored. */
export const storedResult = (returned: unknown): unknown =>
  JSON.parse(JSON.stringify(returned, markLoss) ?? 'null');
