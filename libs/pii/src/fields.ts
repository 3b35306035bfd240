import { isJsonObject, parseJson } from '@belay/messages';
import { select, timed } from '@belay/rules';
import { looksLikeJson } from './json-text.ts';

// Replaces what `pii.fields` names: by its path, and by its value where the path does not lead.

type Holder = Record<string, unknown>;

type Change = (leaf: unknown) => unknown;

export function mapLeaves(value: unknown, change: Change, changeKey: Change = String): unknown {
  const inner = (item: unknown): unknown => mapLeaves(item, change, changeKey);
  if (Array.isArray(value)) return value.map(inner);
  if (!isJsonObject(value)) return change(value);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [changeKey(key), inner(item)]),
  );
}

export function leavesOf(value: unknown): unknown[] {
  if (value === null) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(leavesOf) : [value];
}

function jsonIn(text: string): unknown {
  try {
    return parseJson(text, 'quote');
  } catch {
    return undefined;
  }
}

/** A string that holds a JSON object or list has fields too, and is a root of its own. It throws if it runs out of time. */
export function replaceSelected(
  given: unknown,
  paths: string[],
  tokenOf: (value: unknown) => string,
): unknown {
  let count = 0;

  function inRoot(root: object): unknown {
    const selected = paths.flatMap((path) => select(root, path));
    const holder: Holder = { root: selected.length > 0 ? structuredClone(root) : root };
    // The deepest first, so that each path still leads somewhere.
    for (const { path, value } of selected.sort((a, b) => b.path.length - a.path.length)) {
      const keys = ['root', ...path];
      const parent = keys.slice(0, -1).reduce((found, key) => found[key] as Holder, holder);
      if (value !== null) parent[keys.at(-1) ?? ''] = tokenOf(value);
    }
    count += selected.length;
    return mapLeaves(holder.root, inLeaf);
  }

  function inLeaf(leaf: unknown): unknown {
    const isWhole =
      typeof leaf === 'string' && looksLikeJson(leaf) && /[\]}]/.test(leaf.trimEnd().slice(-1));
    const root = isWhole && jsonIn(leaf);
    if (!root) return leaf;
    const before = count;
    const replaced = inRoot(root);
    return count > before ? JSON.stringify(replaced) : leaf;
  }

  return timed(given, () =>
    typeof given === 'object' && given !== null ? inRoot(given) : inLeaf(given),
  );
}

/** A string with the colon that makes it a key, a string that the end cuts off, or a bare value. */
const LITERAL = /"([^"\\]*(?:\\.[^"\\]*)*)(?:(")(\s*:)?|\\?$)|-?\d[\d.e+-]*|true|false/gs;

const stringOf = (inner: string): unknown =>
  (inner.includes('\\') && jsonIn(`"${inner}"`)) || inner;

/** A failed parse is slow, and text that only looks like JSON would have many. */
const bareValueOf = (literal: string): unknown =>
  /^(-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?|true|false)$/.test(literal) ? jsonIn(literal) : literal;

export interface Known {
  has(value: unknown): boolean;
  /** Whether this is how one of them starts. */
  hasStart(text: string): boolean;
}

/** Wherever one stands whole as a value, also in JSON text, and in JSON text that was cut off. */
export function replaceKnown(
  given: unknown,
  known: Known,
  tokenOf: (value: unknown) => string,
): unknown {
  const inText = (text: string): string =>
    text.replace(LITERAL, (literal: string, ...groups: [string?, string?, string?, number?]) => {
      const [inner, closing, colon, index = 0] = groups;
      if (colon) return literal;
      const isCut = !closing && index + literal.length === text.length;
      const whole = isCut ? inner?.replace(/\\u[\da-f]{0,3}$/i, '') : inner;
      const value = whole === undefined ? bareValueOf(literal) : stringOf(whole);
      const replaced = isCut && known.hasStart(String(value)) ? tokenOf(value) : inLeaf(value);
      return replaced === value ? literal : JSON.stringify(replaced);
    });

  function inLeaf(leaf: unknown): unknown {
    if (known.has(leaf)) return tokenOf(leaf);
    return typeof leaf === 'string' && looksLikeJson(leaf) ? inText(leaf) : leaf;
  }

  return mapLeaves(given, inLeaf);
}
