import { isJsonObject } from '@belay/messages';

/** With the `default` of each property that is left out. It is the same value if none is. */
export function withDefaults<Value>(schema: unknown, value: Value): Value {
  if (!isJsonObject(schema)) return value;
  if (Array.isArray(value)) {
    const items = value.map((item: unknown) => withDefaults(schema.items, item));
    return items.some((item, i) => item !== value[i]) ? (items as Value) : value;
  }
  if (!isJsonObject(value) || !isJsonObject(schema.properties)) return value;
  const changes = Object.entries(schema.properties).flatMap(([name, property]) => {
    const given = Object.hasOwn(value, name) ? value[name] : undefined;
    const filled =
      given === undefined && isJsonObject(property)
        ? (property.default ?? undefined)
        : withDefaults(property, given);
    return filled === given ? [] : [[name, filled] as const];
  });
  return changes.length > 0 ? { ...value, ...Object.fromEntries(changes) } : value;
}
