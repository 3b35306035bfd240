import { isJsonObject, type OfferedTool } from '@belay/messages';
import { wireName } from './tool-names.ts';

// One schema that a vendor dislikes makes it refuse every request. What is sent only guides the
// model, so it may say less than the tool's own, by which the gate checks each call.

type Schema = Record<string, unknown>;

const UNIONS = ['anyOf', 'oneOf', 'allOf'];
const HOLD_SCHEMAS = new Set([...UNIONS, 'items', 'prefixItems', 'additionalProperties']);
const NAME_SCHEMAS = new Set(['properties', '$defs', 'definitions']);
const BOUNDS = new Set(['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum']);
const NOT_AT_ROOT = new Set([...UNIONS, '$ref', 'enum', 'const', 'not']);
const PLAIN_KEY = /^[\w.-]{1,64}$/;

const schemaIn = (value: unknown): Schema => (isJsonObject(value) ? value : {});

function isRefused(keyword: string, value: unknown): boolean {
  if (keyword === 'pattern') return /\(\?<?[=!]/.test(String(value));
  return BOUNDS.has(keyword) && Math.abs(Number(value)) > Number.MAX_SAFE_INTEGER;
}

function plain(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(plain);
  if (!isJsonObject(schema)) return schema;
  const entries = Object.entries(schema).flatMap(([keyword, value]) => {
    if (isRefused(keyword, value)) return [];
    if (!NAME_SCHEMAS.has(keyword))
      return [[keyword, HOLD_SCHEMAS.has(keyword) ? plain(value) : value]];
    const named = Object.entries(schemaIn(value)).map(([name, one]) => [name, plain(one)]);
    return [[keyword, Object.fromEntries(named)]];
  });
  if ([schema.type].flat().includes('array') && !('items' in schema)) entries.push(['items', {}]);
  return Object.fromEntries(entries) as Schema;
}

function targetOf({ $ref }: Schema, root: Schema): Schema[] {
  const [, place = '', name = ''] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(String($ref)) ?? [];
  const target = schemaIn(root[place])[name];
  return isJsonObject(target) ? [target] : [];
}

/** One object with the properties of all that the root refers to or unites. */
function flattened(root: Schema): Schema {
  const parts = new Set([root]);
  const binding = new Set([root]);
  const forms = new Map<string, Map<string, unknown>>();
  for (const part of parts) {
    const members = (keyword: string): Schema[] => [part[keyword] ?? []].flat().map(schemaIn);
    const always = [...targetOf(part, root), ...members('allOf')];
    for (const one of [...always, ...members('anyOf'), ...members('oneOf')]) parts.add(one);
    if (binding.has(part)) for (const one of always) binding.add(one);
    for (const [key, form] of Object.entries(schemaIn(part.properties)))
      forms.set(key, (forms.get(key) ?? new Map()).set(JSON.stringify(form), form));
  }
  const properties = [...forms].map(([key, byText]) => {
    const anyOf = [...byText.values()];
    return [key, anyOf.length === 1 ? anyOf[0] : { anyOf }];
  });
  return {
    ...Object.fromEntries(Object.entries(root).filter(([keyword]) => !NOT_AT_ROOT.has(keyword))),
    properties: Object.fromEntries(properties),
    required: [...new Set([...binding].flatMap(({ required }) => required ?? []))],
  };
}

const adapted = new WeakMap<Schema, Schema>();

/** The schema of a tool's arguments, in a form that all vendors take. */
export function wireSchema(own: Schema): Schema {
  const known = adapted.get(own);
  if (known) return known;
  const root = Object.keys(own).some((keyword) => NOT_AT_ROOT.has(keyword)) ? flattened(own) : own;
  const schema = { ...schemaIn(plain(root)), type: 'object' };
  adapted.set(own, schema);
  return schema;
}

const oddKeysOf = ({ properties }: Schema): string[] =>
  Object.keys(schemaIn(properties)).filter((key) => !PLAIN_KEY.test(key));

/** Anthropic refuses an argument with a name such as `filter[name]`. */
export function withPlainKeys(schema: Schema): Schema {
  if (oddKeysOf(schema).length === 0) return schema;
  const renamed = (key: string): string => (PLAIN_KEY.test(key) ? key : wireName(key));
  const properties = Object.entries(schemaIn(schema.properties));
  return {
    ...schema,
    properties: Object.fromEntries(properties.map(([key, one]) => [renamed(key), one])),
    required: (schema.required as string[] | undefined)?.map(renamed),
  };
}

/** Undoes `withPlainKeys`. It works on the text, since parsing would round a long number. */
export function withOwnKeys(written: string, tool: OfferedTool | undefined): string {
  return oddKeysOf(tool ? wireSchema(tool.inputSchema) : {}).reduce(
    (text, key) => text.replaceAll(`"${wireName(key)}"`, () => JSON.stringify(key)),
    written,
  );
}
