// What enters or leaves a body is stored as JSON.
import { messageOf } from '@belay/messages';
import { ToolError } from '../tool.ts';

export const NOT_AWAITED = 'A promise was used as a value. Put await before it.';

/** JSON would make `{}` of each of these, and say nothing. */
function refuseLoss(_key: string, value: unknown): unknown {
  if (value instanceof Promise) throw new TypeError(NOT_AWAITED);
  if (value instanceof Map || value instanceof Set)
    throw new TypeError('A Map or a Set cannot be stored. Give an object or a list.');
  return value;
}

export const asJson = <Value>(value: Value): Value =>
  JSON.parse(JSON.stringify(value, refuseLoss) ?? 'null') as Value;

/** Many an effect returns a Map that nobody reads, as `cache.set` does. A promise means that its work is still going on. */
function refusePromise(_key: string, value: unknown): unknown {
  if (value instanceof Promise)
    throw new TypeError(
      "The step's result holds a promise. Await it in the step, as with Promise.all(items.map(...)).",
    );
  return value;
}

/** Throws if a step's result would be stored as something that it is not. */
export function checkResult(result: unknown, readOnly: boolean): void {
  if (typeof result !== 'object') return;
  if (!readOnly) return void JSON.stringify(result, refusePromise);
  try {
    JSON.stringify(result, (key, value) => refuseLoss(key, refusePromise(key, value)));
  } catch (error) {
    // Another try would end the same.
    throw new ToolError(messageOf(error));
  }
}
