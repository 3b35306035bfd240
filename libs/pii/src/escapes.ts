/** A text with one character for each escape. */
export interface Decoded {
  text: string;
  /** Takes an index back to the given text. */
  sourceOf: (index: number) => number;
}

function decoded(given: string, escapes: RegExp, characterOf: (escape: string) => string): Decoded {
  let dropped: Uint32Array | undefined;
  let total = 0;
  let filled = 0;
  const text = given.replace(escapes, (escape, index: number) => {
    const after = index - total + 1;
    (dropped ??= new Uint32Array(given.length + 1)).fill(total, filled, after);
    [total, filled] = [total + escape.length - 1, after];
    return characterOf(escape);
  });
  dropped?.fill(total, filled);
  return { text, sourceOf: (index) => index + (dropped?.[index] ?? 0) };
}

const JSON_ESCAPE = /(?<!\\)\\{1,8}(?:u[\da-fA-F]{4}|\/)/g;

/** Without `\uXXXX` and `\/`, at any depth of quoting. */
export const unescaped = (given: string): Decoded =>
  decoded(given, JSON_ESCAPE, (escape) =>
    escape.endsWith('/') ? '/' : String.fromCharCode(Number.parseInt(escape.slice(-4), 16)),
  );

/** A URL inside a URL is encoded again, which turns each % into %25. */
const PERCENT = '%(?:25){0,2}';
const MORE = `${PERCENT}[89ab][\\da-f]`;
const URL_ESCAPE = new RegExp(
  `${PERCENT}(?:[02-7][\\da-f]|[cd][\\da-f]${MORE}|e[\\da-f]${MORE}${MORE})`,
  'gi',
);

export const percentDecoded = (given: string): Decoded =>
  decoded(given, URL_ESCAPE, (escape) => {
    const bytes = escape.split('%').map((byte) => byte.slice(-2));
    // Bytes that are no UTF-8 give several replacement characters.
    return Buffer.from(bytes.join(''), 'hex').toString().charAt(0);
  });
