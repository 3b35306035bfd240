import { mkdirSync, readFileSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure } from './exit.ts';

const MAX_MEGABYTES = 256;

export const notUtf8 = (file: string): Failure =>
  new Failure('invalid', `${file} is not UTF-8. Save it as UTF-8 ("CSV UTF-8" in Excel).`);

export function requireFile(file: string): Stats {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory())
    throw new Failure('invalid', `${file}: There is no such file.`);
  return stats;
}

export function readText(file: string): string {
  if (requireFile(file).size > MAX_MEGABYTES * 2 ** 20)
    throw new Failure('invalid', `${file} is over ${MAX_MEGABYTES} MB. Split it.`);
  const bytes = readFileSync(file);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw notUtf8(file);
  }
}

export function writeText(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
