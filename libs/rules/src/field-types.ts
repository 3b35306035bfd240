import { isJsonObject, type RunFacts, type ToolDefinition } from '@belay/messages';
import type { FieldTypes, ValueType } from './cel-fields.ts';

const OF_RUN = new Map<string, ValueType>(
  Object.entries({
    id: 'string',
    agent: 'string',
    user: 'string',
    labels: 'map',
    context: 'map',
  } satisfies Record<keyof RunFacts, ValueType>),
);

const OF_SCHEMA = new Map<unknown, ValueType>([
  ['number', 'double'],
  ['integer', 'double'],
  ['string', 'string'],
  ['boolean', 'bool'],
  ['array', 'list'],
  ['object', 'map'],
]);

/** With one of these, a schema may mean to take more than its `properties`. */
const WIDENING =
  'additionalProperties unevaluatedProperties patternProperties allOf anyOf oneOf if dependentSchemas dependencies $dynamicRef'.split(
    ' ',
  );

/** Certain when every tool that takes the argument gives it the same one type. */
function typeOfArgument(name: string, tools: ToolDefinition[]): ValueType | undefined {
  const types = tools.flatMap(({ inputSchema: schema }) => {
    const { properties, $ref } = schema;
    // Draft 7 ignores whatever stands beside a $ref.
    if (!isJsonObject(properties) || $ref) return [undefined];
    if (!Object.hasOwn(properties, name))
      return WIDENING.some((key) => schema[key]) ? [undefined] : [];
    const property = properties[name];
    return [isJsonObject(property) && !property.$ref ? OF_SCHEMA.get(property.type) : undefined];
  });
  return new Set(types).size === 1 ? types[0] : undefined;
}

/** Of `run`, and of `args` in a call of one of these tools. */
export function fieldTypesOf(tools: ToolDefinition[]): FieldTypes {
  return ([variable, field, ...rest]) => {
    if (field === undefined) return undefined;
    if (variable === 'args') return rest.length === 0 ? typeOfArgument(field, tools) : undefined;
    if (variable !== 'run') return undefined;
    if (rest.length === 0) return OF_RUN.get(field);
    return field === 'labels' && rest.length === 1 ? 'string' : undefined;
  };
}
