import { isObject } from './formats.ts';
import { jsonOf, numberOf, withLineEndsOf, withPlainLineEnds } from './typed.ts';

type Schema = Record<string, unknown>;

/** One control of a form. */
export interface Leaf {
  path: string[];
  label: string;
  kind: 'number' | 'text' | 'json';
  choices: unknown[];
  hint?: string;
  isRequired: boolean;
  value: unknown;
}

const own = (object: unknown, key: string): unknown =>
  isObject(object) && Object.hasOwn(object, key) ? object[key] : undefined;

/** Whether it may allow several types, such as text or null. */
const isUnion = (schema: Schema): boolean =>
  Array.isArray(schema.type) ||
  schema.nullable === true ||
  (!schema.type && ['anyOf', 'oneOf', 'allOf', '$ref'].some((key) => key in schema));

/** Only JSON can tell null from "null", so it serves wherever the type is open. The server checks the whole schema. */
function kindOf(schema: Schema, value: unknown): Leaf['kind'] {
  const type = schema.type === 'integer' ? 'number' : schema.type;
  if (isUnion(schema) || (value !== undefined && typeof value !== type)) return 'json';
  return type === 'number' ? 'number' : type === 'string' ? 'text' : 'json';
}

export function leavesOf(
  given: unknown,
  value: unknown,
  label: string,
  path: string[] = [],
  isRequired = true,
): Leaf[] {
  const schema = isObject(given) ? given : {};
  const { properties, required, description } = schema;
  const keys = [
    ...new Set([properties, value].flatMap((one) => (isObject(one) ? Object.keys(one) : []))),
  ];
  const hasFields = isObject(value)
    ? keys.length > 0
    : value === undefined && isRequired && isObject(properties);
  if (hasFields && (path.length === 0 || !isUnion(schema)))
    return keys.flatMap((key) =>
      leavesOf(
        own(properties, key),
        own(value, key),
        [...path, key].join('.'),
        [...path, key],
        Array.isArray(required) && required.includes(key),
      ),
    );
  const choices = Array.isArray(schema.enum)
    ? schema.enum
    : schema.type === 'boolean'
      ? [true, false]
      : [];
  const areWords = [...choices, value ?? choices[0]].every((one) => typeof one === 'string' && one);
  const kind =
    choices.length === 0 ? kindOf(schema, value) : areWords && value !== null ? 'text' : 'json';
  return [
    {
      path,
      label,
      kind,
      choices,
      isRequired,
      value,
      hint: typeof description === 'string' ? description : undefined,
    },
  ];
}

export function textOf({ kind }: Leaf, value: unknown): string {
  return kind === 'text'
    ? withPlainLineEnds(String(value ?? ''))
    : (JSON.stringify(value, null, kind === 'json' ? 2 : 0) ?? '');
}

/** Undefined leaves the key out. */
export function valueOf(leaf: Leaf, text: string): unknown {
  const { kind, label, isRequired, value, choices } = leaf;
  if (value !== undefined && text === textOf(leaf, value)) return value;
  const choice = choices.find((one) => textOf(leaf, one) === text);
  if (choice !== undefined) return choice;
  if (kind === 'text')
    return withLineEndsOf(String(value ?? ''), text) || (isRequired ? '' : undefined);
  if (!text.trim()) return undefined;
  return kind === 'number' ? numberOf(label, text) : jsonOf(label, text);
}

export function withValueAt(whole: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  return { ...(isObject(whole) && whole), [key]: withValueAt(own(whole, key), rest, value) };
}
