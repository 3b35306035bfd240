import { formatPath, isJsonObject } from '@belay/messages';
import { z } from 'zod';

// How a tool's own schema would change the arguments that have passed the gate.

/** The first place at which they differ. A value that has become an object of a class, such as a Date, is the same. */
export function changeIn(
  given: unknown,
  parsed: unknown,
  path: PropertyKey[] = [],
): string | undefined {
  if (parsed === given) return undefined;
  const place = formatPath(path) || 'the arguments';
  if (parsed === undefined) return `drop ${place}`;
  if (given === undefined) return `add ${place}`;
  if (parsed instanceof Object && !Array.isArray(parsed) && !z.util.isPlainObject(parsed))
    return undefined;
  if (!given || !parsed || typeof given !== 'object' || typeof parsed !== 'object')
    return `change ${place}`;
  const [before, after] = [given, parsed].map((one) => new Map(Object.entries(one)));
  for (const key of new Set([...Object.keys(given), ...Object.keys(parsed)])) {
    const at = [...path, Array.isArray(given) ? Number(key) : key];
    const change = changeIn(before?.get(key), after?.get(key), at);
    if (change) return change;
  }
  return undefined;
}

/** The source of each function by which the schema changes a value, which its JSON Schema does not show. */
export function transformsIn(schema: z.ZodType): string[] {
  const sources: unknown[] = [];
  z.toJSONSchema(schema, {
    io: 'input',
    override({
      zodSchema: {
        _zod: { def },
      },
    }) {
      if (def.type === 'catch') sources.push(def.catchValue);
      for (const part of def.type === 'pipe' ? [def, def.in._zod.def, def.out._zod.def] : [])
        if ('transform' in part) sources.push(part.transform);
      for (const {
        _zod: { def: check },
      } of def.checks ?? [])
        if ('tx' in check) sources.push(check.tx);
    },
  });
  return sources.filter(Boolean).map((source) => String(source).replace(/\s/g, ''));
}

/** The fields that meet an object's JSON Schema without being named in it, which zod strips. */
export function strippedFrom(schema: unknown, value: unknown, path: PropertyKey[] = []): string[] {
  if (!isJsonObject(schema)) return [];
  if (Array.isArray(value))
    return value.flatMap((item, i) => strippedFrom(schema.items, item, [...path, i]));
  const { properties, additionalProperties } = schema;
  if (!isJsonObject(value) || !isJsonObject(properties)) return [];
  return Object.entries(value).flatMap(([key, field]) => {
    if (Object.hasOwn(properties, key)) return strippedFrom(properties[key], field, [...path, key]);
    return additionalProperties === undefined ? formatPath([...path, key]) : [];
  });
}
