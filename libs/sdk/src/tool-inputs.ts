import { formatPath, isJsonObject, messageOf } from '@belay/messages';
import { z } from 'zod';
import { transformsIn } from './arguments.ts';
import { refuse } from './checks.ts';
import { toJsonSchema } from './json-schema.ts';

// The kinds of schema that `tool()` takes, in one form.

export type JsonSchema = { type: 'object'; [keyword: string]: unknown };

interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
}

type Verdict<Output> = { value: Output; issues?: undefined } | { issues: readonly Issue[] };

/** As https://standardschema.dev defines it. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output };
    readonly jsonSchema?: { input(options: { target: 'draft-2020-12' }): Record<string, unknown> };
  };
}

/** What the AI SDK's `jsonSchema()` and `zodSchema()` give. */
interface AiSchema {
  jsonSchema: Record<string, unknown>;
  validate?(value: unknown): PromiseLike<{ success: boolean; value?: unknown; error?: unknown }>;
}

export type Parsed = { data: unknown; faults?: undefined } | { faults: string };

export interface ToolInput {
  inputSchema: Record<string, unknown>;
  /** The source of each function by which it changes a value, as far as that can be seen. */
  transforms: string[];
  /** Without it, there is nothing to check beyond `inputSchema`. */
  parse?(args: unknown): Promise<Parsed>;
}

const KINDS =
  'Give a zod 4 schema, another Standard Schema, or a JSON Schema with the type "object".';

function ofZod(schema: z.ZodType, path: string): ToolInput {
  return {
    inputSchema: toJsonSchema(schema, path),
    transforms: transformsIn(schema),
    async parse(args) {
      const { data, error } = await schema.safeParseAsync(args);
      return error ? { faults: z.prettifyError(error) } : { data };
    },
  };
}

function lineOf({ message, path = [] }: Issue): string {
  const place = formatPath(Array.from(path, (one) => (typeof one === 'object' ? one.key : one)));
  return place ? `${place}: ${message}` : message;
}

function ofStandard(
  { '~standard': standard }: StandardSchema,
  path: string,
  given?: object,
): ToolInput {
  if (!given && !standard.jsonSchema)
    refuse(
      path,
      'This schema gives no JSON Schema for the model. Add one as jsonSchema. With zod 3.25, import z from "zod/v4".',
    );
  let written: object | undefined;
  try {
    written = given ?? standard.jsonSchema?.input({ target: 'draft-2020-12' });
  } catch (error) {
    refuse(path, `${messageOf(error)}. Give a schema of what JSON can hold, or add jsonSchema.`);
  }
  return {
    ...ofJsonSchema(written, path),
    async parse(args) {
      // Some libraries change the value in place, and it is compared with the result.
      const verdict = await standard.validate(structuredClone(args));
      return verdict.issues
        ? { faults: Array.from(verdict.issues, lineOf).join('\n') }
        : { data: verdict.value };
    },
  };
}

function ofAiSchema({ jsonSchema, validate }: AiSchema, path: string): ToolInput {
  if ('then' in jsonSchema && typeof jsonSchema.then === 'function')
    refuse(path, 'Its JSON Schema is a promise. Await that, and give the schema itself.');
  const plain = ofJsonSchema(jsonSchema, path);
  if (!validate) return plain;
  return {
    ...plain,
    async parse(args) {
      const { success, value, error } = await validate(structuredClone(args));
      return success ? { data: value } : { faults: messageOf(error) };
    },
  };
}

function ofJsonSchema(schema: unknown, path: string): ToolInput {
  if (!isJsonObject(schema) || schema.type !== 'object') refuse(path, KINDS);
  // Another dialect's name stays, since the gate reads some keywords by it.
  const { $schema, ...rest } = schema;
  return { inputSchema: String($schema).includes('2020-12') ? rest : schema, transforms: [] };
}

/** `jsonSchema` is for a Standard Schema that cannot give its own. */
export function toolInputOf(schema: unknown, path: string, jsonSchema?: object): ToolInput {
  // ArkType's schemas are functions.
  const given = Object(schema) as object;
  if ('_zod' in given && !jsonSchema) return ofZod(given as z.ZodType, path);
  if ('~standard' in given) return ofStandard(given as StandardSchema, path, jsonSchema);
  if (Symbol.for('vercel.ai.schema') in given) return ofAiSchema(given as AiSchema, path);
  return ofJsonSchema(schema, path);
}

/** For arguments that the gate has not checked against this very schema. */
export function checkedAgainst(inputSchema: Record<string, unknown>, args: unknown): Parsed {
  try {
    const { error } = z.fromJSONSchema(inputSchema).safeParse(args);
    return error ? { faults: z.prettifyError(error) } : { data: args };
  } catch (error) {
    return { faults: `They cannot be checked here: ${messageOf(error)}` };
  }
}
