import { EACH_USER, isJsonObject } from '@belay/messages';
import { aliasOf, keyedCounter } from '../holds/keyed-hashes.ts';

const mapEntries = (object: object, map: (entry: [string, unknown]) => [string, unknown]): object =>
  Object.fromEntries(Object.entries(object).map(map));

/**
 * A copy, as JSON, of the ledger's events or books. Every counter has its keyed id, and each of these
 * aliases stands for its user, also in those of the user's labels that repeat the name.
 */
export function scrubbed<Value>(value: Value, secret: string, aliases: string[] = []): Value {
  const erased = new Set(aliases);
  const counter = (id: string): string => keyedCounter(secret, id);

  function revive(field: string, part: unknown): unknown {
    if (typeof part === 'string')
      return field === 'counter' || field === 'key' ? counter(part) : part;
    if (Array.isArray(part)) return field === 'keys' ? part.map(counter) : part;
    if (!isJsonObject(part)) return part;
    if (field === 'counters' || field === 'lines')
      return mapEntries(part, ([id, one]) => [counter(id), one]);
    const { user, labels } = part;
    // In a scope, the star is nobody's name.
    const isName = typeof user === 'string' && !(field === 'scope' && user === EACH_USER);
    const alias = isName && aliasOf(secret, user);
    if (!alias || !erased.has(alias)) return part;
    return {
      ...part,
      user: alias,
      ...(isJsonObject(labels) && {
        labels: mapEntries(labels, ([name, text]) => [name, text === user ? alias : text]),
      }),
    };
  }
  return JSON.parse(JSON.stringify(value), revive) as Value;
}
