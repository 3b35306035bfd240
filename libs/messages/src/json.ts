import { BelayError, messageOf } from './errors.ts';

export const MAX_JSON_DEPTH = 64;

const utf8 = new TextDecoder('utf-8', { fatal: true });
const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [...'"\\[]{}'].map(
  (character) => character.charCodeAt(0),
);

/** Looks at the text, so that a refusal comes before anything is built from it. */
function nestsTooDeep(text: string): boolean {
  let depth = 0;
  let inString = false;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code === QUOTE) inString = !inString;
    else if (inString) i += code === BACKSLASH ? 1 : 0;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if ((code === OPEN_LIST || code === OPEN_OBJECT) && ++depth > MAX_JSON_DEPTH) return true;
  }
  return false;
}

export function holdsHugeNumber(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsHugeNumber);
}

/** What becomes of an integer whose digits a double would change, such as a 19-digit order id. */
export type LongIntegers = 'refuse' | 'quote' | 'round';

/** An integer may also be spelt `…789.0` or `1.234…789e18`. No double is printed with over 17 digits. */
function isRounded(source: string): boolean {
  const [, whole] = /^(-?\d{16,})(\.0+)?$/.exec(source) ?? [];
  if (whole) return String(Number(source)) !== whole;
  return holdsHugeNumber(Number(source)) && /^-?\d\.\d{16,}[1-9]0*e/i.test(source);
}

/**
 * In valid JSON, quotes each number that a double cannot hold, or makes it infinite for `refuseInfinite`.
 * It works on the text, since Node 20 does not show a reviver the source of a value.
 */
function markLossyNumbers(text: string, longIntegers: LongIntegers): string {
  let inString = false;
  return text.replace(/\\.|"|-?\d[\d.e+-]*/gi, (token) => {
    if (token === '"') inString = !inString;
    if (inString || token === '"') return token;
    const isLossy =
      !Number.isFinite(Number(token)) || (longIntegers !== 'round' && isRounded(token));
    if (!isLossy) return token;
    return longIntegers === 'quote' ? `"${token}"` : '1e999';
  });
}

/** Infinity would pass a schema as a number, and then be stored as null. */
function refuseInfinite(key: string, value: unknown): unknown {
  if (typeof value !== 'number' || Number.isFinite(value)) return value;
  const message = `The number at "${key.slice(0, 64)}" is too large. Send it as a string.`;
  throw new BelayError('malformed_request', message);
}

/** Parses JSON that a user or a model wrote. */
export function parseJson(
  source: string | Uint8Array,
  longIntegers: LongIntegers = 'refuse',
): unknown {
  try {
    const text = typeof source === 'string' ? source : utf8.decode(source);
    if (nestsTooDeep(text)) {
      const message = `The JSON nests more than ${MAX_JSON_DEPTH} deep. Flatten it.`;
      throw new BelayError('validation_failed', message, [{ path: '', message }]);
    }
    const value: unknown = JSON.parse(text);
    // A reviver is slow, so only the rare text that needs one is parsed with it.
    if (!holdsHugeNumber(value)) return value;
    return JSON.parse(markLossyNumbers(text, longIntegers), refuseInfinite);
  } catch (error) {
    if (error instanceof BelayError) throw error;
    throw new BelayError('malformed_request', `This is not JSON: ${messageOf(error)}.`);
  }
}

/** For a text that may well be something else. */
export function jsonOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The same text for values that are equal as parsed JSON. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    isJsonObject(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}

/** How a model reads a value: a string as it is, anything else as JSON. */
export function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** What a schema's digest is taken of. Rewording a description changes no arguments. */
export const schemaText = (schema: object): string =>
  JSON.stringify(JSON.parse(canonicalJson(schema)), (key, item: unknown) =>
    key === 'description' && typeof item === 'string' ? undefined : item,
  );
