import { isJsonObject } from '@belay/messages';
import { UnsignedInt } from '@marcbachmann/cel-js/evaluator';

// To CEL, `"4711" == 4711` is false, so a model could pass a rule by how it spells a value.
// Here it is a fault, as `"4711" > 4711` is. Anything may still be compared with null.

function kindOf(value: unknown): string {
  if (typeof value === 'string') return 'a string';
  if (typeof value === 'boolean') return 'true or false';
  if (typeof value !== 'object' || value instanceof UnsignedInt) return 'a number';
  if (Array.isArray(value)) return 'a list';
  if (value instanceof Date) return 'a timestamp';
  if (value instanceof Uint8Array) return 'bytes';
  // A key of the data may be named "constructor".
  const maker = (Object.getPrototypeOf(value) as object | null)?.constructor.name ?? 'Object';
  return maker === 'Object' ? 'a map' : `a ${maker.toLowerCase()}`;
}

/** Names the first two values of different types that stand in the same place. */
function clashOf(a: unknown, b: unknown): string | undefined {
  if ((a ?? null) === null || (b ?? null) === null) return undefined;
  const [kind, other] = [kindOf(a), kindOf(b)];
  if (kind !== other) return `It compares ${kind} with ${other}`;
  if (kind !== 'a list' && kind !== 'a map') return undefined;
  const [left, right] = [a, b] as [Record<string, unknown>, Record<string, unknown>];
  for (const key of Object.keys(left)) {
    const clash = Object.hasOwn(right, key) && clashOf(left[key], right[key]);
    if (clash) return clash;
  }
  return undefined;
}

const spellingOf = (value: unknown): string | undefined =>
  isJsonObject(value) || Array.isArray(value) ? undefined : String(value);

/** A list may mix types on purpose. It must then have the value's own, and not the value in another. */
function clashInList(value: unknown, list: unknown): string | undefined {
  if (!Array.isArray(list)) return undefined;
  const items = list.filter((item) => item !== null);
  const others = items.filter((item) => clashOf(value, item));
  const spelling = spellingOf(value);
  const suspect =
    others.length === items.length
      ? others[0]
      : others.find((item) => spelling !== undefined && spellingOf(item) === spelling);
  return clashOf(value, suspect);
}

/** For each operator: its answer when nothing was equal, and how to tell whether types were why. */
const COMPARISONS = new Map([
  ['==', { unequal: false, clashOf }],
  ['!=', { unequal: true, clashOf }],
  ['in', { unequal: false, clashOf: clashInList }],
]);

type Handle = (left: unknown, right: unknown, ...rest: unknown[]) => unknown;

/** The library's operators cannot be replaced, so this wraps the one that its check gave a node. */
export function compareStrictly(node: { op: string; handle?: Handle }): void {
  const { handle } = node;
  const comparison = COMPARISONS.get(node.op);
  if (!comparison || !handle) return;
  node.handle = (left, right, ...rest) => {
    const answer = handle(left, right, ...rest);
    const clash = answer === comparison.unequal && comparison.clashOf(left, right);
    if (clash) throw new Error(`${clash}. Convert one, as with string()`);
    return answer;
  };
}
