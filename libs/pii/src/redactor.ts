import { createHmac } from 'node:crypto';
import { BelayError, isJsonObject, parseJson, type Pii, PiiKind } from '@belay/messages';
import { select } from '@belay/rules';
import { findPii } from './find.ts';

/** What each placeholder stands for. */
export type Vault = Record<string, unknown>;

const PLACEHOLDER = new RegExp(
  `\\[(?:${PiiKind.options.join('|').toUpperCase()}|FIELD)_[a-z]{10}\\]`,
  'g',
);
/** More than the longest finding, with the words before it. */
const MARGIN = 700;

function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (!isJsonObject(value)) return change(value);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [change(key), mapLeaves(item, change)]),
  );
}

/** A string that holds a JSON object or list has fields too. */
function structureOf(value: unknown): unknown {
  try {
    return typeof value === 'string' && /^\s*[{[]/.test(value) ? parseJson(value, 'quote') : value;
  } catch {
    return value;
  }
}

/** Replaces personal data. One value always gets one token, so any process can make them. */
export class Redactor {
  private readonly made: Vault = {};
  /** The values of fields, which are replaced wherever else they stand whole. */
  private readonly fieldValues: Set<unknown>;

  constructor(
    private readonly settings: Pii,
    private readonly salt: string,
    known: Vault = {},
  ) {
    const fields = Object.entries(known).filter(([token]) => token.startsWith('[FIELD'));
    this.fieldValues = new Set(fields.map(([, value]) => value));
  }

  /** The placeholders that this redactor made and that `text` shows. */
  vaultOf(text: string): Vault | undefined {
    const shown = (text.match(PLACEHOLDER) ?? []).filter((token) => token in this.made);
    return shown.length > 0
      ? Object.fromEntries(shown.map((token) => [token, this.made[token]]))
      : undefined;
  }

  text(text: string): string {
    return this.range(text, 0, text.length).text;
  }

  /** A part of a long text. What an edge cuts through is replaced whole, so `end` may lie past `to`. */
  range(whole: string, from: number, to: number): { text: string; end: number } {
    const offset = Math.max(0, from - MARGIN);
    const window = whole.slice(offset, to + MARGIN);
    let [text, at] = ['', from - offset];
    for (const { kind, start, end } of findPii(window, this.settings)) {
      if (end <= at || start >= to - offset) continue;
      text += window.slice(at, Math.max(at, start)) + this.tokenOf(kind, window.slice(start, end));
      at = end;
    }
    const cutToken = [...window.matchAll(PLACEHOLDER)].find(
      ({ index, 0: { length } }) => index < to - offset && index + length > to - offset,
    );
    const end = Math.max(at, cutToken ? cutToken.index + cutToken[0].length : to - offset);
    return { text: text + window.slice(at, end), end: Math.min(end + offset, whole.length) };
  }

  /** Replaces what the field paths select. It throws if one runs out of time. */
  fields(given: unknown): unknown {
    const root = this.settings.fields.length > 0 ? structureOf(given) : given;
    if (typeof root !== 'object' || root === null) return given;
    const selected = this.settings.fields.flatMap((path) => select(root, path));
    if (selected.length === 0) return given;

    const holder = { root: structuredClone(root) };
    // The deepest first, so that each path still leads somewhere.
    for (const { path, value } of selected.sort((a, b) => b.path.length - a.path.length)) {
      const keys = ['root', ...path];
      const parent = keys.slice(0, -1).reduce((found, key) => found[key] as Vault, holder as Vault);
      if (value !== null) parent[keys.at(-1) ?? ''] = this.tokenOf('field', value);
      this.fieldValues.add(value);
    }
    return holder.root;
  }

  /** Replaces what is found in each key, string and number, so that JSON stays JSON. */
  leaves(value: unknown, key = ''): unknown {
    if (Array.isArray(value)) return value.map((item) => this.leaves(item, key));
    if (isJsonObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([name, item]) => [this.text(name), this.leaves(item, name)]),
      );
    if (typeof value === 'string' && value.length > 2 && this.fieldValues.has(value))
      return this.tokenOf('field', value);
    if (typeof value !== 'string' && typeof value !== 'number') return value;

    // Its key may say what it is, as a word before it would.
    const lead = `${key.slice(-48).replace(/([a-z])([A-Z])|_/g, '$1 $2')}:\n`;
    const whole = lead + String(value);
    if (typeof value === 'string') return this.range(whole, lead.length, whole.length).text;
    const finding = findPii(whole, this.settings).find(({ start }) => start >= lead.length);
    return finding ? this.tokenOf(finding.kind, value) : value;
  }

  private tokenOf(kind: string, value: unknown): string {
    const { mode } = this.settings;
    const label = kind.toUpperCase();
    if (mode === 'mask') return `[${label}]`;
    // A hash is for telling that two values are the same, however each was written.
    const spelling =
      mode === 'hash' && kind !== 'field'
        ? plainSpelling(kind, String(value))
        : JSON.stringify(value);
    const bytes = createHmac('sha256', this.salt)
      .update(`${kind} ${spelling}`)
      .digest()
      .subarray(0, 10);
    // Letters alone, so that no token can be taken for a number.
    const letters = String.fromCharCode(...bytes.map((byte) => 97 + (byte % 26)));
    if (mode === 'hash') return `[${label}#${letters}]`;
    this.made[`[${label}_${letters}]`] = value;
    return `[${label}_${letters}]`;
  }
}

function plainSpelling(kind: string, text: string): string {
  return (kind === 'email' || kind === 'ip' ? text : text.replace(/\W/g, '')).toLowerCase();
}

/** Puts the real values back. It throws for a placeholder that this run was never shown. */
export function restore(value: unknown, vault: Vault): unknown {
  const real = (token: string): unknown => {
    if (Object.hasOwn(vault, token)) return vault[token];
    throw new BelayError(
      'validation_failed',
      `${token} stands for nothing. Copy a placeholder exactly as it was given.`,
    );
  };
  return mapLeaves(value, (leaf) => {
    if (typeof leaf !== 'string') return leaf;
    if (leaf.match(PLACEHOLDER)?.[0] === leaf) return real(leaf);
    return leaf.replace(PLACEHOLDER, (token) => {
      const found = real(token);
      return typeof found === 'string' ? found : JSON.stringify(found);
    });
  });
}
