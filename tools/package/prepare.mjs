// npm runs this for `npm pack`, and for an install from a git URL, on whatever Node is there.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runSetup } from '../launcher/setup.mjs';
import { root, write } from './layout.mjs';

if (!existsSync(join(root, 'node_modules/@swc/core'))) {
  // The flags of the outer npm, such as --dry-run, come in the environment.
  const flags = ['--include=dev', '--ignore-scripts', '--no-dry-run'];
  runSetup('Installing packages', ['npm', 'ci', ...flags], { cwd: root });
}
await import('./code.mjs');

const { declarations } = await import('./declarations.mjs');
for (const [file, text] of declarations())
  for (const format of ['esm', 'cjs'])
    write(join('dist', format, file.replace(/\.ts$/, '.d.ts')), text);
