// What enters or leaves a body is stored as JSON.

type Json = string | number | boolean | null | undefined | Json[] | { [key: string]: Json };

/** What is left of a value once it has been stored. A date is then text. */
export type AsJson<Value> = unknown extends Value
  ? Value
  : Value extends Json
    ? Value
    : Value extends { toJSON(): infer Stored }
      ? Stored
      : Value extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
        ? Record<never, never>
        : { [Key in keyof Value]: AsJson<Value[Key]> };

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
