import { readFileSync } from 'node:fs';
import { BelayError, type FieldError, messageOf, parseJson, parseWith } from '@belay/messages';
import { parse } from 'yaml';
import type { z } from 'zod';

/** A problem in the operator's files or environment, printed without a stack. */
export class ConfigError extends Error {}

export function refuseFile(file: string, errors: FieldError[]): ConfigError {
  const lines = errors.map(({ path, message }) => `  ${path ? `${path}: ` : ''}${message}`);
  return new ConfigError([`${file} is not valid:`, ...lines].join('\n'));
}

export function readYaml<Schema extends z.ZodType>(file: string, schema: Schema): z.output<Schema> {
  let json: string;
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
    // To YAML a lone CR ends a line, but the parser would let a comment run on past it.
    json = JSON.stringify(parse(text.replace(/\r\n?/g, '\n'), { merge: true }) ?? {});
  } catch (error) {
    throw new ConfigError(`${file} cannot be read as UTF-8 YAML: ${messageOf(error)}`);
  }
  try {
    return parseWith(schema, parseJson(json));
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    throw refuseFile(file, error.errors ?? [{ path: '', message: error.message }]);
  }
}
