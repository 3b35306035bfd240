import { asText, isJsonObject } from '@belay/messages';
import type { Schema } from './operation.ts';
import { fieldsOf, objectIn } from './schemas.ts';

/** 3.0 marks a file by its format, and 3.1 by leaving out its type. */
function isFile(written: unknown): boolean {
  const { type, format, items, description, ...rest } = objectIn(written);
  if (type === 'array') return isFile(items);
  return format === 'binary' || (type === undefined && Object.keys(rest).length === 0);
}

/** A model has no bytes to give, so it is offered the other fields. */
export function withoutFiles(written: unknown): Schema {
  const { properties = {}, required = [] } = fieldsOf(written) ?? {};
  const kept = Object.entries(properties).filter(([, schema]) => !isFile(schema));
  const needsFile = required.some((name) => isFile(properties[String(name)]));
  if (needsFile || kept.length === 0)
    throw new Error(
      'Its body is multipart/form-data, and needs a file or names no fields. Belay sends only text fields.',
    );
  return {
    type: 'object',
    properties: Object.fromEntries(kept),
    required,
    additionalProperties: false,
  };
}

/** A part for each field, or for each item of a list. An object is written as JSON. */
export async function multipartOf(value: unknown): Promise<{ type: string; text: string }> {
  const form = new FormData();
  for (const [name, field] of Object.entries(isJsonObject(value) ? value : {}))
    for (const item of [field ?? []].flat()) form.append(name, asText(item));
  const encoded = new Response(form);
  return { type: encoded.headers.get('content-type') ?? '', text: await encoded.text() };
}
