import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export interface Manifest {
  name: string;
  version: string;
  files: string[];
  dependencies: Record<string, string>;
  [field: string]: unknown;
}

export const manifestIn = (folder: string): Manifest =>
  JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Manifest;

/** The installed package `belay` that this code is a part of, or the checkout. */
export function packageRoot(folder = dirname(fileURLToPath(import.meta.url))): string {
  if (existsSync(join(folder, 'package.json')) && manifestIn(folder).name === 'belay')
    return folder;
  if (dirname(folder) === folder) throw new Error('This code is not inside the package belay.');
  return packageRoot(dirname(folder));
}
