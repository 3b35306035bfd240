import { isJsonObject } from '@belay/messages';
import { timed } from '@belay/rules';

const escaped = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

/**
 * An MCP result may tell its fields again in sentences, which stand in `_text` or in a list beside
 * the object. No path leads into those. It throws if it runs out of time.
 */
export function replaceInProse(
  given: unknown,
  selected: unknown[],
  tokenOf: (value: unknown) => string,
): unknown {
  const isProse = (part: unknown): part is string => typeof part === 'string';
  const hasProse = Array.isArray(given)
    ? given.some(isProse)
    : isJsonObject(given) && isProse(given._text);
  if (!hasProse) return given;
  const telling = selected.filter(
    (value) => typeof value !== 'boolean' && String(value).length > 2,
  );
  if (telling.length === 0) return given;

  const values = new Map(telling.map((value) => [String(value), value]));
  const longestFirst = [...values.keys()].sort((a, b) => b.length - a.length).map(escaped);
  const pattern = new RegExp(`(?<![a-zA-Z\\d])(?:${longestFirst.join('|')})(?![a-zA-Z\\d])`, 'g');
  const inPart = (part: unknown): unknown =>
    isProse(part) ? part.replace(pattern, (found) => tokenOf(values.get(found))) : part;
  return timed(given, () =>
    isJsonObject(given)
      ? { ...given, _text: inPart(given._text) }
      : (given as unknown[]).map(inPart),
  );
}
