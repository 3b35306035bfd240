import { asText, BelayError } from '@belay/messages';
import { Alterations, KIND } from './altered.ts';
import { mapLeaves } from './fields.ts';
import { looksLikeJson } from './json-text.ts';
import { KnownValues, type Vault } from './known-values.ts';

export const PLACEHOLDER = new RegExp(`\\[${KIND}_[a-z]{10}\\]`, 'g');
const QUOTABLE_PLACEHOLDER = new RegExp(`("?)(${PLACEHOLDER.source})\\1`, 'g');

/**
 * Puts the real values back. Without `otherwise`, it also does so for a placeholder that was altered, and
 * throws for one that is past mending or that this run was never shown.
 */
export function restore(value: unknown, vault: Vault | KnownValues, otherwise?: string): unknown {
  const known = KnownValues.of(vault);
  const real = (token: string): unknown => {
    if (known.has(token)) return known.get(token);
    if (otherwise !== undefined) return otherwise;
    throw new BelayError(
      'validation_failed',
      `${token} stands for nothing. Copy a placeholder exactly as it was given.`,
    );
  };
  const alterations = otherwise === undefined ? new Alterations(known) : undefined;
  const restored = (written: unknown): unknown => {
    if (typeof written !== 'string') return written;
    const leaf = alterations?.mended(written) ?? written;
    alterations?.refuseRemains(leaf.replace(PLACEHOLDER, '\n'));
    if (leaf.match(PLACEHOLDER)?.[0] === leaf) return real(leaf);
    const isJson = looksLikeJson(leaf);
    return leaf.replace(QUOTABLE_PLACEHOLDER, (_match, quote: string, token: string) => {
      const found = real(token);
      return quote && isJson ? JSON.stringify(found) : quote + asText(found) + quote;
    });
  };
  return mapLeaves(value, restored, restored);
}
