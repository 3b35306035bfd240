// What enters or leaves a body is stored as JSON.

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
