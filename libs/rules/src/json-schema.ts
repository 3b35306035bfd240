import './schema-keywords.ts';
import { randomUUID } from 'node:crypto';
import { type FieldError, isJsonObject, messageOf } from '@belay/messages';
import {
  InvalidSchemaError,
  registerSchema,
  type SchemaObject,
  setMetaSchemaOutputFormat,
  unregisterSchema,
  validate,
  type Validator,
} from '@hyperjump/json-schema/draft-2020-12';
import { LRUCache } from 'lru-cache';
import { explainFailures } from './schema-errors.ts';

type Schema = Record<string, unknown>;

const DEFAULT_DIALECT = 'https://json-schema.org/draft/2020-12/schema';
setMetaSchemaOutputFormat('BASIC');

/** The library would load it as a dialect for the whole process, and so for every tenant. */
function declaresVocabulary(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return (
    (isJsonObject(value) && '$vocabulary' in value) || Object.values(value).some(declaresVocabulary)
  );
}

async function compile(schema: Schema): Promise<Validator> {
  if (declaresVocabulary(schema)) throw new Error('"$vocabulary" is not supported. Remove it');
  // The library's registry is shared, so a schema is in it briefly and under a name nobody knows.
  const uri = `https://schema.invalid/${randomUUID()}`;
  registerSchema(schema as SchemaObject, uri, DEFAULT_DIALECT);
  try {
    return await validate(uri);
  } finally {
    unregisterSchema(uri);
  }
}

const validators = new LRUCache<string, Promise<Validator>>({
  max: 2000,
  maxSize: 16 * 2 ** 20,
  sizeCalculation: (_validator, text) => text.length,
  memoMethod: (text) => compile(JSON.parse(text) as Schema),
});

/** What is wrong with a schema itself. */
export async function checkSchema(schema: Schema): Promise<FieldError[]> {
  try {
    // A `$ref` that leads back to itself compiles, and fails only when it runs.
    (await validators.memo(JSON.stringify(schema)))({});
    return [];
  } catch (error) {
    if (error instanceof InvalidSchemaError) {
      const paths = explainFailures(error.output.errors ?? [], {}, schema).map(({ path }) => path);
      const message = 'This is not valid JSON Schema. Check the type and spelling of its value.';
      return [...new Set(paths)].map((path) => ({ path, message }));
    }
    const cause = messageOf(error).replaceAll(/https:\/\/schema\.invalid\/[\w-]*/g, '');
    const limits =
      'A $ref must lead to a part of this schema, patterns are RE2 (no lookaround or ' +
      'backreference), and $schema may name 2020-12, 2019-09 or draft 7.';
    return [{ path: '', message: `This schema cannot be used (${cause}). ${limits}` }];
  }
}

/** What is wrong with a value. One that cannot be checked does not pass. */
export async function validateAgainst(schema: Schema, value: unknown): Promise<FieldError[]> {
  try {
    const validator = await validators.memo(JSON.stringify(schema));
    const json = value as Parameters<Validator>[0];
    if (validator(json).valid) return [];
    const output = validator(json, 'BASIC');
    const errors = explainFailures(output.valid ? [] : (output.errors ?? []), schema, value);
    return errors.length > 0 ? errors : [{ path: '', message: 'Does not meet the schema.' }];
  } catch (error) {
    return [{ path: '', message: `Could not be checked: ${messageOf(error)}.` }];
  }
}
