import { asText, BelayError, isJsonObject, PiiKind } from '@belay/messages';
import { looksLikeJson } from './json-text.ts';

/** What each placeholder stands for. */
export type Vault = Record<string, unknown>;

export const PLACEHOLDER = new RegExp(
  `\\[(?:${PiiKind.options.join('|').toUpperCase()}|FIELD)_[a-z]{10}\\]`,
  'g',
);
const QUOTABLE_PLACEHOLDER = new RegExp(`("?)(${PLACEHOLDER.source})\\1`, 'g');

function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (!isJsonObject(value)) return change(value);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [change(key), mapLeaves(item, change)]),
  );
}

/** Puts the real values back. Without `otherwise`, it throws for a placeholder that this run was never shown. */
export function restore(value: unknown, vault: Vault, otherwise?: string): unknown {
  const real = (token: string): unknown => {
    if (Object.hasOwn(vault, token)) return vault[token];
    if (otherwise !== undefined) return otherwise;
    throw new BelayError(
      'validation_failed',
      `${token} stands for nothing. Copy a placeholder exactly as it was given.`,
    );
  };
  return mapLeaves(value, (leaf) => {
    if (typeof leaf !== 'string') return leaf;
    if (leaf.match(PLACEHOLDER)?.[0] === leaf) return real(leaf);
    const isJson = looksLikeJson(leaf);
    return leaf.replace(QUOTABLE_PLACEHOLDER, (_match, quote: string, token: string) => {
      const found = real(token);
      return quote && isJson ? JSON.stringify(found) : quote + asText(found) + quote;
    });
  });
}
