import { asText, isJsonObject } from '@belay/messages';
import type { Parameter } from './operation.ts';

// OpenAPI's styles of writing a value. Only the delimiters are left unencoded.

type Styled = Pick<Parameter, 'name' | 'style' | 'explode'>;
type Encode = (text: string) => string;

/** A name, and its value as it is sent. */
export type Pair = [name: string, encoded: string];

const DELIMITERS: Record<string, string> = { spaceDelimited: '%20', pipeDelimited: '%7C' };

/** An array's items, an object's keys and values, or the value alone. */
function itemsOf(value: unknown, encode: Encode, between?: string): string[] {
  const text = (one: unknown): string => encode(asText(one ?? ''));
  if (!isJsonObject(value)) return (Array.isArray(value) ? value : [value]).map(text);
  const pairs = Object.entries(value).map((pair) => pair.map(text));
  return between ? pairs.map((pair) => pair.join(between)) : pairs.flat();
}

function deepPairs(name: string, value: unknown): Pair[] {
  if (typeof value !== 'object' || value === null)
    return [[name, encodeURIComponent(asText(value ?? ''))]];
  return Object.entries(value).flatMap(([key, item]) => {
    if (/[[\]]/.test(key)) throw new Error(`A key in ${name} has a square bracket. Leave it out.`);
    return deepPairs(`${name}[${key}]`, item);
  });
}

/** For a query or a form. */
export function pairsOf({ name, style, explode }: Styled, value: unknown): Pair[] {
  if (style === 'json') return [[name, encodeURIComponent(JSON.stringify(value))]];
  if (style === 'deepObject') return deepPairs(name, value);
  if (explode && isJsonObject(value))
    return Object.entries(value).map(([key, item]) => [
      key,
      encodeURIComponent(asText(item ?? '')),
    ]);
  const items = itemsOf(value, encodeURIComponent);
  return explode
    ? items.map((item) => [name, item])
    : [[name, items.join(DELIMITERS[style] ?? ',')]];
}

/** For a path or a header. */
export function textOf({ name, style, explode }: Styled, value: unknown, encode: Encode): string {
  if (style === 'json') return encode(JSON.stringify(value));
  const items = itemsOf(value, encode, explode ? '=' : undefined);
  if (style === 'label') return `.${items.join(explode ? '.' : ',')}`;
  if (style !== 'matrix') return items.join();
  if (!explode) return `;${name}=${items.join()}`;
  return items.map((item) => (isJsonObject(value) ? `;${item}` : `;${name}=${item}`)).join('');
}
