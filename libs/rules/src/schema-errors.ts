import { type FieldError, formatPath, isJsonObject } from '@belay/messages';
import type { OutputUnit } from '@hyperjump/json-schema/draft-2020-12';

const MAX_ERRORS = 20;
const MAX_QUOTE = 300;

/** Follows the JSON Pointer in a URI's fragment. */
function follow(uri: string, root: unknown): { path: (string | number)[]; found: unknown } {
  const parts = decodeURI(uri.slice(uri.indexOf('#') + 1))
    .split('/')
    .slice(1);
  const path: (string | number)[] = [];
  let found = root;
  for (const part of parts.map((text) => text.replaceAll('~1', '/').replaceAll('~0', '~'))) {
    path.push(Array.isArray(found) ? Number(part) : part);
    found = (found as Record<string, unknown> | null | undefined)?.[part];
  }
  return { path, found };
}

function explain(unit: OutputUnit, schema: unknown, value: unknown): FieldError[] {
  const instance = follow(unit.instanceLocation, value);
  const { path: schemaPath, found: demand } = follow(unit.absoluteKeywordLocation, schema);
  const keyword = schemaPath.at(-1);
  const { found } = instance;

  if (keyword === 'required' && Array.isArray(demand) && isJsonObject(found)) {
    return (demand as string[])
      .filter((name) => !Object.hasOwn(found, name))
      .map((name) => ({
        path: formatPath([...instance.path, name]),
        message: 'Required. Add it.',
      }));
  }
  const path = formatPath(instance.path);
  if (demand === false) return [{ path, message: 'Not allowed here. Remove it.' }];
  const quote = demand === undefined ? '' : `: ${JSON.stringify(demand).slice(0, MAX_QUOTE)}`;
  return [{ path, message: `Must meet "${keyword}"${quote}.` }];
}

/** Words the validator's output so that a model, or a person, can fix the value. */
export function explainFailures(
  units: OutputUnit[],
  schema: unknown,
  value: unknown,
): FieldError[] {
  return units
    .slice(0, MAX_ERRORS)
    .flatMap((unit) => explain(unit, schema, value))
    .slice(0, MAX_ERRORS);
}
