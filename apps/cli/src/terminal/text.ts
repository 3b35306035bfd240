export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow';

/** Colour travels beside the text, so that all text can be escaped on its way out. */
export type Text = string | { text: string; style: Style };

/** Controls but tab and line feed, and the marks that reorder or break a line. */
const UNSAFE = /(?![\t\n])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** JSON stays JSON under it, with the same value. */
export const printable = (text: string): string =>
  text.replaceAll('\r\n', '\n').replace(UNSAFE, escaped);

/** For a value that must not pass for a line of ours. */
export const oneLine = (text: string): string =>
  printable(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');

export const textOf = (part: Text): string => (typeof part === 'string' ? part : part.text);

export const styled = (style: Style, text: string): Text => ({ text, style });

export function changed(part: Text, change: (text: string) => string): Text {
  return typeof part === 'string' ? change(part) : { ...part, text: change(part.text) };
}
