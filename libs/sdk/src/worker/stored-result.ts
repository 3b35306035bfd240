import { isBoxedPrimitive, isNativeError } from 'node:util/types';

export const UNSTORED = '$unstored';

/** Says so if JSON would make `{}` of a value that holds something, as of a `Response` or an iterator. */
export function lossOf(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  if (value instanceof Map || value instanceof Set)
    return 'A Map or a Set is not JSON. Give an object or a list.';
  const { constructor, [Symbol.toStringTag]: tag } = (Object.getPrototypeOf(value) ?? {}) as {
    constructor?: { name?: string };
    [Symbol.toStringTag]?: string;
  };
  const kind = tag ?? constructor?.name;
  if (!kind || kind === 'Object' || isNativeError(value) || isBoxedPrimitive(value))
    return undefined;
  return Object.keys(value).length === 0
    ? `This ${kind} is not JSON. Give a plain object with what you need of it.`
    : undefined;
}

/** `{}` would read as "none". The content stays out, since `cache.set` returns the whole cache. */
function markLoss(_key: string, value: unknown): unknown {
  if (value instanceof Promise) return { [UNSTORED]: 'A promise is not JSON. Await it.' };
  if (isNativeError(value)) return { ...value, name: value.name, message: value.message };
  const loss = lossOf(value);
  return loss ? { [UNSTORED]: loss } : value;
}

/** What a tool has returned, as it is sent and stored. */
export const storedResult = (returned: unknown): unknown =>
  JSON.parse(JSON.stringify(returned, markLoss) ?? 'null');
