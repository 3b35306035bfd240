import { isJsonObject } from '@belay/messages';

type Schema = Record<string, unknown>;

export interface OutputFormat {
  schema: Schema;
  isStrict: boolean;
  /** Whether the model learns all of the contract from it. If not, the prompt has it too. */
  tellsAll: boolean;
  /** As an outside agent wrote it for this API. */
  verbatim?: object;
}

export interface Dialect {
  allowsOptionalKeys: boolean;
  allowsRecursion: boolean;
}

const KEPT = new Set(['type', 'required', 'enum', 'const', 'description', 'title', '$ref']);
const MEANINGLESS = new Set(['$schema', '$id', '$comment']);
/** They say what shape a value has, so a model that is held to the rest could not meet them. */
const SHAPING = new Set(
  'allOf not if then else prefixItems contains patternProperties propertyNames dependentSchemas dependentRequired dependencies unevaluatedItems unevaluatedProperties $dynamicRef $anchor definitions'.split(
    ' ',
  ),
);

class Inexpressible extends Error {}

/**
 * The schema within the subset that strict decoding takes: objects are closed, and bounds are left
 * to the contract's own check. Undefined if no such schema leaves the model a right answer.
 */
export function strictFormat(root: Schema, dialect: Dialect): OutputFormat | undefined {
  let tellsAll = true;

  function narrow(schema: unknown, isInDefinition: boolean): Schema {
    if (!isJsonObject(schema) || !isExpressible(schema, dialect, isInDefinition)) {
      throw new Inexpressible();
    }
    const within = (inner: unknown): Schema => narrow(inner, isInDefinition);
    const narrowed: Schema = {};
    for (const [keyword, value] of Object.entries(schema)) {
      if (keyword === 'properties') narrowed.properties = mapValues(value, within);
      else if (keyword === '$defs') narrowed.$defs = mapValues(value, (one) => narrow(one, true));
      else if (keyword === 'items') narrowed.items = within(value);
      else if (keyword === 'anyOf' || keyword === 'oneOf')
        narrowed.anyOf = (value as unknown[]).map(within);
      else if (KEPT.has(keyword)) narrowed[keyword] = value;
      else if (keyword !== 'additionalProperties' && !MEANINGLESS.has(keyword)) tellsAll = false;
    }
    return schema.properties
      ? { required: [], ...narrowed, additionalProperties: false }
      : narrowed;
  }

  try {
    if (root.type !== 'object') return undefined;
    const schema = narrow(root, false);
    return { schema, isStrict: true, tellsAll };
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
}

function isExpressible(schema: Schema, dialect: Dialect, isInDefinition: boolean): boolean {
  if (Object.keys(schema).some((keyword) => SHAPING.has(keyword))) return false;
  const types = [schema.type ?? []].flat();
  if (typeof schema.$ref === 'string') {
    const mayRecur = isInDefinition || schema.$ref === '#';
    const isPlain = /^#(\/\$defs\/[^/]+)?$/.test(schema.$ref) && Object.keys(schema).length === 1;
    return isPlain && (dialect.allowsRecursion || !mayRecur);
  }
  if (schema.anyOf || schema.oneOf) {
    return types.length === 0 && !schema.properties && !(schema.anyOf && schema.oneOf);
  }
  if (types.includes('array') && !schema.items) return false;
  if (!types.includes('object')) return types.length > 0 && !schema.properties;

  const keys = Object.keys(schema.properties ?? {});
  const required = new Set(schema.required as string[] | undefined);
  const optional = keys.filter((key) => !required.has(key));
  return (
    keys.length > 0 &&
    !schema.additionalProperties &&
    keys.length - optional.length === required.size &&
    (dialect.allowsOptionalKeys || optional.length === 0)
  );
}

function mapValues(schemas: unknown, map: (schema: unknown) => Schema): Schema {
  return Object.fromEntries(Object.entries(schemas as Schema).map(([key, one]) => [key, map(one)]));
}

/** OpenAI takes any schema of an object as guidance, and enforces only the strict ones. */
export function openAiFormat(schema: Schema): OutputFormat | undefined {
  const strict = strictFormat(schema, { allowsOptionalKeys: false, allowsRecursion: true });
  const isObject = schema.type === 'object' && schema.properties !== undefined;
  return strict ?? (isObject ? { schema, isStrict: false, tellsAll: false } : undefined);
}
