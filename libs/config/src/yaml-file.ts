import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { BelayError, messageOf, parseJson, parseWith } from '@belay/messages';
import type { z } from 'zod';
import { ConfigError, refuseFile } from './errors.ts';

const PLAIN_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)$/;

/** To YAML a leading "!" is a tag. Dropping it, as the parser does, would invert a condition. */
export function parseYaml(text: string): unknown {
  // Loaded late, since a program that gives its config as data reads no YAML.
  const yaml = createRequire(import.meta.url)('yaml') as typeof import('yaml');
  const { isNode, isScalar, LineCounter, parseDocument, visit } = yaml;
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { merge: true, lineCounter });
  const texts: number[][] = [];
  const isInText = (at: number): boolean =>
    texts.some(([from = 0, to = 0]) => from < at && at < to);
  visit(document, (_key, node) => {
    if (isScalar(node) && node.type !== 'PLAIN' && node.range) texts.push(node.range);
    if (!isNode(node) || !node.tag || PLAIN_TAG.test(node.tag)) return;
    const { line } = lineCounter.linePos(text.lastIndexOf('!', node.range?.[0]));
    throw new Error(
      `The "!" at line ${line} starts a YAML tag, and would be lost. Put the whole value in quotes.`,
    );
  });
  const [error] = document.errors;
  const spaced = [...text.matchAll(/^[ -]*\w[\w-]*:\u00a0/gm)].find(
    ({ index }) => !isInText(index),
  );
  if (spaced) {
    const { line } = lineCounter.linePos(spaced.index);
    throw new Error(`Line ${line} has a no-break space after its colon. Type an ordinary space.`);
  }
  if (error) throw error;
  return document.toJS();
}

export function readYaml<Schema extends z.ZodType>(file: string, schema: Schema): z.output<Schema> {
  let json: string;
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
    // To YAML a lone CR ends a line, but the parser would let a comment run on past it.
    json = JSON.stringify(parseYaml(text.replace(/\r\n?/g, '\n')) ?? {});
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
