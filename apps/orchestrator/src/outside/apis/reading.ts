import {
  BelayError,
  compiled,
  JsonObject,
  type OfferedTool,
  parseWith,
  ToolName,
  validationFailed,
} from '@belay/messages';
import { under } from '@belay/rules';
import { z } from 'zod';
import type { Fields, GivenFile } from './api.ts';

// What the readers of the three APIs share.

const MAX_TOOLS = 512;

export function refuse(path: string, message: string): never {
  throw validationFailed([{ path, message }]);
}

/** Parses a part of a request, and names its place in an error. */
export function read<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
  value: unknown,
): z.output<Schema> {
  const { success, data } = compiled(schema).safeParse(value);
  try {
    return success ? data : parseWith(schema, value);
  } catch (error) {
    throw error instanceof BelayError && path
      ? validationFailed(under(path, error.errors ?? []))
      : error;
  }
}

/** Clients write null for what they mean to leave out. */
export const withoutNulls = (fields: Fields): Fields =>
  Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== null && value !== undefined),
  );

export function ifAny(fields: Fields): Fields | undefined {
  const given = withoutNulls(fields);
  return Object.keys(given).length > 0 ? given : undefined;
}

export const Typed = z.looseObject({ type: z.string() });
export type Typed = z.infer<typeof Typed>;
export const Content = z.union(
  [z.string(), z.array(Typed)],
  'Give a string, or a list of parts with a type each.',
);
export const Text = z.string();
export const MaxTokens = z.int().positive().optional();
export const SchemaFormat = z.looseObject({ schema: JsonObject.optional() });

/** A string is one part of text. */
export function eachPart(
  path: string,
  content: z.infer<typeof Content>,
  type = 'text',
): [path: string, part: Typed][] {
  return typeof content === 'string'
    ? [[path, { type, text: content }]]
    : content.map((part, i) => [`${path}[${i}]`, part]);
}

export const unknownPart = (path: string, { type }: Typed): never =>
  refuse(`${path}.type`, `Belay takes no "${type}" here. Send text, an image or a PDF.`);

/** Only an image has a bound on its tokens whatever lies at its address. */
export function fileAt(path: string, given: unknown, { mayBeLink = false } = {}): GivenFile {
  if (typeof given !== 'string' || (/^https?:/i.test(given) && !mayBeLink))
    refuse(
      path,
      'Give the file itself, in base64. Belay cannot bound the cost of one that it does not see.',
    );
  return /^https?:/i.test(given)
    ? { path, url: given }
    : { path, data: given.replace(/^data:[^,]*,/, '') };
}

const Tool = z.looseObject({ name: ToolName, description: z.string().optional() });
const Parameters = JsonObject.default({ type: 'object' });

/** Older generators name a draft that Belay lacks. The seventh reads nearly all of it alike. */
const inKnownDraft = (schema: Fields): Fields =>
  /json-schema\.org\/draft-0[46]\//.test(String(schema.$schema))
    ? { ...schema, $schema: 'http://json-schema.org/draft-07/schema#' }
    : schema;

/** `key` is where its API has the schema. */
export function toolAt(path: string, given: Fields, key: string): OfferedTool {
  const {
    name,
    description,
    type,
    [key]: schema,
    ...extra
  } = read(path, Tool, withoutNulls(given));
  return {
    name,
    description,
    inputSchema: inKnownDraft(read(`${path}.${key}`, Parameters, schema)),
    extra: ifAny(extra),
  };
}

export function checkTools(tools: OfferedTool[]): OfferedTool[] {
  if (tools.length > MAX_TOOLS) refuse('tools', `Give at most ${MAX_TOOLS}.`);
  const twice = tools.find((tool, i) => tools.findIndex(({ name }) => name === tool.name) < i);
  return twice ? refuse('tools', `Two are named "${twice.name}". Rename one.`) : tools;
}

/** The schema that a format of OpenAI's or Anthropic's asks for, if any. */
export function schemaOf(
  format: Typed | undefined,
  schema: Fields | undefined,
): Fields | undefined {
  return format && format.type !== 'text' ? inKnownDraft(schema ?? { type: 'object' }) : undefined;
}
