import { z } from 'zod';
import { type FieldError, formatPath, validationFailed } from './errors.ts';
import { isJsonObject } from './json.ts';
import { suggest } from './suggest.ts';

const MAX_ERRORS = 20;

/** An object that users write. It refuses unknown keys with a suggestion. */
export function closedObject<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<z.core.util.Writeable<Shape>, z.core.$strict> {
  const explain = (key: string): string => `Unknown key. ${suggest(key, Object.keys(shape))}`;
  return z.strictObject(shape, {
    // zod reports all unknown keys as one issue, so each gets a line of its message.
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.slice(0, MAX_ERRORS).map(explain).join('\n')
        : undefined,
  });
}

/** Passed by reference: a copy made by zod would drop a key named `__proto__`. */
export const JsonObject = z
  .custom<Record<string, unknown>>(isJsonObject, {
    error: ({ input }) => (input === undefined ? undefined : 'Must be a JSON object.'),
  })
  .meta({ type: 'object' });

export const JsonValue = z.unknown().refine((value) => value !== undefined);

function toFieldErrors(issue: z.core.$ZodIssue): FieldError[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.message
      .split('\n')
      .map((message, i) => ({ path: formatPath([...issue.path, issue.keys[i] ?? '']), message }));
  }
  const message = issue.code === 'invalid_key' ? (issue.issues[0] ?? issue).message : issue.message;
  return [{ path: formatPath(issue.path), message: message.replace(/(?<![.?])$/, '.') }];
}

function plainMessageOf(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'Required. Add it.';
  const wantsText = issue.code === 'invalid_type' && issue.expected === 'string';
  const isBare = typeof issue.input === 'number' || typeof issue.input === 'boolean';
  return wantsText && isBare ? 'Must be a string. Put it in quotes.' : undefined;
}

const COMPILED = new WeakMap<z.ZodType, z.ZodType>();

/** For a schema on the path of every run. It is compiled on first use, so that a start stays quick. */
export function compiled<Schema extends z.ZodType>(schema: Schema): Schema {
  if (!COMPILED.has(schema)) COMPILED.set(schema, z.compile(schema));
  return COMPILED.get(schema) as Schema;
}

/** Gives the parsed value, or throws `validation_failed` with each field and its fix. */
export function parseWith<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): z.output<Schema> {
  const result = schema.safeParse(value, { error: plainMessageOf });
  if (result.success) return result.data;
  throw validationFailed(result.error.issues.slice(0, MAX_ERRORS).flatMap(toFieldErrors));
}

/** Unions report each branch's issues with paths that start at the union. */
function unknownKeysOf(issues: z.core.$ZodIssue[], base: PropertyKey[] = []): PropertyKey[][] {
  return issues.flatMap((issue) => {
    const path = [...base, ...issue.path];
    if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => [...path, key]);
    const isOnlyUnknown = (branch: z.core.$ZodIssue[]): boolean =>
      branch.every(({ code }) => code === 'unrecognized_keys');
    const nearest = issue.code === 'invalid_union' && issue.errors.find(isOnlyUnknown);
    return nearest ? unknownKeysOf(nearest, path) : [];
  });
}

/** For what another build of Belay wrote: it deletes from `value` the keys that this one does not know. */
export function parseLeniently<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  for (const path of unknownKeysOf(result.error.issues)) {
    const key = path.pop() as PropertyKey;
    const holder = path.reduce(
      (outer, part) => Reflect.get(outer, part) as object,
      value as object,
    );
    Reflect.deleteProperty(holder, key);
  }
  return parseWith(schema, value);
}
