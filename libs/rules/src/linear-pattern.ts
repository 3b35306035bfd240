import { messageOf } from '@belay/messages';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { bounded, cutsSoFar, spend } from './effort.ts';

const MAX_SOURCE = 4096;
const MAX_INSTRUCTIONS = 50_000;

export interface LinearPattern {
  instructions: number;
  /** Throws if it runs out of time. */
  test(text: string): boolean;
}

const newCache = (): LRUCache<string, RE2JS> =>
  new LRUCache({
    max: 1000,
    maxSize: 40 * MAX_INSTRUCTIONS,
    sizeCalculation: (engine) => engine.programSize(),
  });

let compiled = newCache();
let compiledAt = 0;

function engineOf(source: string): RE2JS {
  if (compiledAt !== cutsSoFar()) [compiled, compiledAt] = [newCache(), cutsSoFar()];
  const known = compiled.get(source);
  if (known) return known;
  const engine = source.length <= MAX_SOURCE && RE2JS.compile(RE2JS.translateRegExp(source));
  if (!engine || engine.programSize() > MAX_INSTRUCTIONS)
    throw new Error('The pattern is too large');
  compiled.set(source, engine);
  return engine;
}

/** A user's regular expression, run in linear time. It throws on lookaround and backreferences. */
export function linearPattern(source: string): LinearPattern {
  const instructions = engineOf(source).programSize();
  const test = (text: string): boolean =>
    bounded(text, () => (spend(instructions * (text.length + 1)), engineOf(source).test(text)));
  return { instructions, test };
}

/** Generators such as zod and pydantic write lookaround, which only a backtracking engine runs. That is timed. */
export function schemaPattern(source: string): LinearPattern {
  if (!/\(\?<?[=!]/.test(source) || source.length > MAX_SOURCE) return linearPattern(source);
  const native = new RegExp(source, 'u');
  const test = (text: string): boolean =>
    bounded(text, () => (spend(Number.MAX_SAFE_INTEGER), native.test(text)));
  return { instructions: source.length, test };
}

export function checkPattern(source: string | undefined): string | undefined {
  try {
    return void (source && engineOf(source));
  } catch (error) {
    return `${messageOf(error)}. Write an RE2 pattern, which has no lookaround or backreference.`;
  }
}

/** `*` matches any characters and `?` one. */
export function matchesGlob(glob: string, name: string): boolean {
  if (!/[*?]/.test(glob)) return glob === name;
  const source = glob
    .replace(/[$()+.[\\\]^{|}]/g, '\\$&')
    .replaceAll('*', '.*')
    .replaceAll('?', '.');
  return engineOf(`(?s)^${source}$`).test(name);
}
