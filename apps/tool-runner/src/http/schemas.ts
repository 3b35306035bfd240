import { isJsonObject } from '@belay/messages';
import type { Schema } from './operation.ts';

// OpenAPI's schemas, as JSON Schema 2020-12 of what a request may hold.

const keywords = (list: string): Set<string> => new Set(list.split(' '));
const PLAIN = keywords(
  'type description enum const default format pattern required minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems minContains maxContains minProperties maxProperties dependentRequired',
);
const OF_ONE = keywords(
  'items additionalProperties not if then else contains propertyNames unevaluatedProperties unevaluatedItems',
);
const OF_A_LIST = keywords('allOf anyOf oneOf prefixItems');
const OF_A_MAP = keywords('properties patternProperties dependentSchemas');

/** References can make a small document a huge tree. */
const MAX_PARTS = 10_000;

export const objectIn = (value: unknown): Schema => (isJsonObject(value) ? value : {});
export const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** 3.0 has `nullable`, and its exclusive bounds are switches. */
function upgraded(schema: Schema, { nullable }: Schema): Schema {
  for (const [bound, exclusive] of [
    ['minimum', 'exclusiveMinimum'],
    ['maximum', 'exclusiveMaximum'],
  ] as const) {
    if (typeof schema[exclusive] !== 'boolean') continue;
    const { [exclusive]: isExclusive, [bound]: value, ...rest } = schema;
    schema = value === undefined ? rest : { ...rest, [isExclusive ? exclusive : bound]: value };
  }
  return nullable === true && typeof schema.type === 'string'
    ? { ...schema, type: [schema.type, 'null'] }
    : schema;
}

/** Writes out the schemas of one tool. One that holds itself goes into `defs`. */
export class SchemaWriter {
  readonly defs: Record<string, Schema> = {};
  private readonly open = new Set<object>();
  private readonly names = new Map<object, string>();
  private parts = 0;

  write(source: unknown): unknown {
    if (!isJsonObject(source)) return source ?? {};
    if (++this.parts > MAX_PARTS) throw new Error(`Its schema has over ${MAX_PARTS} parts.`);
    if (this.open.has(source) && !this.names.has(source))
      this.names.set(source, `part${this.names.size + 1}`);
    if (!this.names.has(source)) {
      this.open.add(source);
      const schema = upgraded(this.keywordsOf(source), source);
      this.open.delete(source);
      const name = this.names.get(source);
      if (!name) return schema;
      this.defs[name] = schema;
    }
    return { $ref: `#/$defs/${this.names.get(source)}` };
  }

  private keywordsOf(source: Schema): Schema {
    const properties = objectIn(source.properties);
    const isSent = (name: unknown): boolean => !objectIn(properties[String(name)]).readOnly;
    const entries = Object.entries(source).flatMap(([key, value]) => {
      // Some documents say `required: true` on the field itself.
      if (key === 'required') return Array.isArray(value) ? [[key, value.filter(isSent)]] : [];
      if (OF_ONE.has(key)) return [[key, this.write(value)]];
      if (OF_A_LIST.has(key)) return [[key, listIn(value).map((one) => this.write(one))]];
      if (!OF_A_MAP.has(key)) return PLAIN.has(key) ? [[key, value]] : [];
      const sent = Object.entries(objectIn(value)).filter(([name]) => isSent(name));
      return [[key, Object.fromEntries(sent.map(([name, one]) => [name, this.write(one)]))]];
    });
    return Object.fromEntries(entries) as Schema;
  }
}

export interface Fields {
  properties: Schema;
  required: unknown[];
}

const OF_FIELDS = keywords(
  'type description default properties required additionalProperties allOf',
);

/** The fields of a written schema, if they are all that it says. */
export function fieldsOf(written: unknown): Fields | undefined {
  const schema = objectIn(written);
  const isPlain =
    Object.keys(schema).every((key) => OF_FIELDS.has(key)) &&
    [schema.type ?? 'object'].flat().includes('object') &&
    !schema.additionalProperties;
  const parts = listIn(schema.allOf).map(fieldsOf);
  if (!isPlain || parts.includes(undefined)) return undefined;
  const own = { properties: objectIn(schema.properties), required: listIn(schema.required) };
  const all = [own, ...(parts as Fields[])];
  const entries = all.flatMap(({ properties }) => Object.entries(properties));
  const properties = Object.fromEntries(entries);
  if (Object.keys(properties).length < entries.length) return undefined;
  return { properties, required: [...new Set(all.flatMap(({ required }) => required))] };
}
