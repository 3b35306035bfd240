// From what a person typed to what is sent: the same, or an error that says why not.
import { diffArrays } from 'diff';

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*/gi;
const LINE_END = /\r\n?|\n/g;

const digitsOf = (number: string): string => number.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '');

function isExact(source: string): boolean {
  const number = Number(source);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && digitsOf(`${number}`) === digitsOf(source);
}

/** `label` names the field in the error. */
export function numberOf(label: string, text: string): number {
  const source = text.trim();
  if (!/^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(source))
    throw new Error(`${label}: Write a plain number, such as 1234.5.`);
  if (isExact(source)) return Number(source);
  throw new Error(`${label}: ${source} would lose digits as a number. Write a shorter one.`);
}

/** As the API takes dollars: a text of digits. */
export function dollarsOf(label: string, text: string): string {
  const amount = text.trim().replace(/^\$\s*/, '');
  if (/^\d+(\.\d+)?$/.test(amount)) return amount;
  throw new Error(`${label}: Write a plain amount, such as 5 or 1234.50.`);
}

function requireExact(label: string, json: string): void {
  const rounded = json.match(STRING_OR_NUMBER)?.find((one) => one[0] !== '"' && !isExact(one));
  if (rounded)
    throw new Error(`${label}: ${rounded} would lose digits as a number. Put it in quotes.`);
}

export function jsonOf(label: string, text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const message = `${label}: Write JSON, with text in quotes. ${(error as Error).message}`;
    throw new Error(message, { cause: error });
  }
  requireExact(label, text);
  return value;
}

/** A lone number that would not read the same again, such as a long reference, is text. */
export function textOrJsonOf(label: string, text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return text;
  }
  if (typeof value === 'number') return isExact(text) && `${value}` === text.trim() ? value : text;
  requireExact(label, text);
  return value;
}

/** As a browser's text box holds it. */
export const withPlainLineEnds = (text: string): string => text.replace(LINE_END, '\n');

/** Gives each line of an edit the end that it had. A new line ends as the first did. */
export function withLineEndsOf(original: string, edited: string): string {
  if (!original.includes('\r')) return edited;
  const ends = [...(original.match(LINE_END) ?? [])];
  const [usual] = ends;
  const lines = edited.split(LINE_END);
  let replaced: string[] = [];
  const kept = diffArrays(original.split(LINE_END), lines).flatMap(({ value, added, removed }) => {
    const own = added ? replaced : ends.splice(0, value.length);
    replaced = removed ? own : [];
    return removed ? [] : value.map((_, i) => own[i] ?? usual);
  });
  return lines.map((line, i) => (i === 0 ? line : `${kept[i - 1]}${line}`)).join('');
}
