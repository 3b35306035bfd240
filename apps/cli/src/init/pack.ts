import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { manifestIn } from '../package-root.ts';
import { runQuietly } from './programs.ts';

/** The tarball of the package at `root`. In a checkout this rebuilds dist/, so import nothing meanwhile. */
export async function pack(root: string): Promise<Buffer> {
  const prepare = join(root, 'tools/package/prepare.mjs');
  if (existsSync(prepare)) await runQuietly(process.execPath, [prepare], root);

  // npm 10 runs `prepare` even with --ignore-scripts, so a copy without scripts is packed.
  const { scripts, workspaces, devDependencies, ...manifest } = manifestIn(root);
  const copy = mkdtempSync(join(tmpdir(), 'belay-pack-'));
  try {
    writeFileSync(join(copy, 'package.json'), JSON.stringify(manifest, null, 2));
    for (const name of [...manifest.files, 'README.md'].filter((one) =>
      existsSync(join(root, one)),
    ))
      cpSync(join(root, name), join(copy, name), { recursive: true });
    await runQuietly(
      'npm',
      ['pack', '--ignore-scripts', '--no-dry-run', '--pack-destination=.'],
      copy,
    );
    return readFileSync(join(copy, `${manifest.name}-${manifest.version}.tgz`));
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
