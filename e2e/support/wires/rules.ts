import { createHash } from 'node:crypto';

/** What a real server would answer with a 4xx. */
export class Refusal extends Error {
  constructor(message, status = 400) {
    super(message);
    this.status = status;
  }
}

export function demand(isMet, message, status) {
  if (!isMet) throw new Refusal(message, status);
}

export const sign = (...parts) => createHash('sha256').update(JSON.stringify(parts)).digest('hex');

export const argumentsText = (args) => (typeof args === 'string' ? args : JSON.stringify(args));

export const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

export function checkToolNames(names) {
  for (const name of names) demand(/^[\w-]{1,64}$/.test(name), `Invalid tool name ${name}.`);
  demand(new Set(names).size === names.length, 'Tool names must be unique.');
}

function* subschemas(schema) {
  yield schema;
  const { properties = {}, $defs = {}, anyOf = [], items = [] } = schema;
  for (const inner of [Object.values(properties), Object.values($defs), anyOf, items].flat())
    yield* subschemas(inner);
}

export function checkToolSchema(root, keys = /./) {
  demand(root.type === 'object', "Invalid schema: the root must have type 'object'.");
  for (const keyword of ['anyOf', 'oneOf', 'allOf', '$ref'])
    demand(!(keyword in root), `Invalid schema: ${keyword} at the top level.`);
  for (const key of Object.keys(root.properties ?? {}))
    demand(keys.test(key), `Invalid key ${key}.`);
  for (const { type, items, maximum = 0, pattern = '' } of subschemas(root)) {
    demand(type !== 'array' || items, 'Invalid schema: an array lacks items.');
    demand(maximum < 2 ** 63, 'Invalid schema: a number is too large.');
    demand(!pattern.includes('(?!'), 'Invalid schema: lookaround is not supported.');
  }
}

export function checkStrictSchema(root, { banned, needsAllKeys }) {
  demand(root.type === 'object', 'Invalid json_schema: the root must be an object.');
  for (const schema of subschemas(root)) {
    for (const keyword of banned) demand(!(keyword in schema), `Invalid json_schema: ${keyword}.`);
    if (schema.type !== 'object') continue;
    demand(schema.additionalProperties === false, 'Invalid json_schema: an object is open.');
    const isAllRequired = Object.keys(schema.properties).every((key) =>
      schema.required.includes(key),
    );
    demand(isAllRequired || !needsAllKeys, 'Invalid json_schema: a key is not required.');
  }
}

export const OPENAI_STRICT = {
  banned: ['oneOf', 'allOf', 'not', 'propertyNames'],
  needsAllKeys: true,
};
