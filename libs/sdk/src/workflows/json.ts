// What enters or leaves a body is stored as JSON.
import { messageOf } from '@belay/messages';
import { ToolError } from '../tool.ts';
import { lossOf, UNSTORED } from '../worker/stored-result.ts';

const NOT_AWAITED = 'A promise was used as a value. Put await before it.';

/** JSON would make `{}` of each of these, and say nothing. */
function refuseLoss(_key: string, value: unknown): unknown {
  if (value instanceof Promise) throw new TypeError(NOT_AWAITED);
  const loss = lossOf(value);
  if (loss) throw new TypeError(loss);
  return value;
}

export const asJson = <Value>(value: Value): Value =>
  JSON.parse(JSON.stringify(value, refuseLoss) ?? 'null') as Value;

/** A promise means that the step's work is still going on. */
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
  // Many an effect returns a Map that nobody reads, as `cache.set` does.
  if (!readOnly) return void JSON.stringify(result, refusePromise);
  try {
    JSON.stringify(result, (key, value) => refuseLoss(key, refusePromise(key, value)));
  } catch (error) {
    // Another try would end the same.
    throw new ToolError(messageOf(error));
  }
}

/** Makes each part of a result that could not be stored throw when the body uses it. */
export function guardUnstored(result: unknown, step: string): unknown {
  if (typeof result !== 'object' || result === null) return result;
  const parts = result as Record<string, unknown>;
  if (UNSTORED in parts) {
    const message = `The result of "${step}" was not stored. ${String(parts[UNSTORED])}`;
    const fail = (): never => {
      throw new TypeError(message);
    };
    // An `await` asks for `then`.
    const get = (_: object, key: unknown): undefined => (key === 'then' ? undefined : fail());
    return new Proxy({}, { get, has: fail, ownKeys: fail });
  }
  for (const key of Object.keys(parts)) parts[key] = guardUnstored(parts[key], step);
  return result;
}

/** A template string would otherwise send "[object Promise]" to a model or a tool. */
export const NO_TEXT = {
  [Symbol.toPrimitive](): never {
    throw new TypeError(NOT_AWAITED);
  },
};
