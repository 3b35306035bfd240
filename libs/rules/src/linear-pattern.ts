import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';

const compiled = new LRUCache<string, RE2JS>({ max: 1000 });

/** A user's regular expression, run in linear time. It throws on lookaround and backreferences. */
export function linearPattern(source: string): { test(text: string): boolean } {
  const pattern = compiled.get(source) ?? RE2JS.compile(RE2JS.translateRegExp(source));
  compiled.set(source, pattern);
  return pattern;
}

/** `*` matches any characters and `?` one. */
export function matchesGlob(glob: string, name: string): boolean {
  if (!/[*?]/.test(glob)) return glob === name;
  const source = glob.replaceAll('.', '\\.').replaceAll('*', '.*').replaceAll('?', '.');
  return linearPattern(`^${source}$`).test(name);
}
