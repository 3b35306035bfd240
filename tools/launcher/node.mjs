import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { runSetup, whenStale } from './setup.mjs';

// Jest cannot load NestJS 12 on an older Node, and npm there picks older majors of some packages.
const MAJOR = 24;

/** The path of a Node that is new enough: this one, or one from conda-forge in the cache. */
export async function findNode() {
  if (Number.parseInt(process.versions.node) >= MAJOR) return process.execPath;

  const cache = process.env.BELAY_CACHE ?? join(homedir(), '.cache/belay');
  const folder = join(cache, `node-${MAJOR}`);
  const spec = `nodejs=${MAJOR}`;
  const marks = { stampFile: join(folder, '.installed'), stamp: spec, lockFile: `${folder}.lock` };
  await whenStale(marks, () => {
    rmSync(folder, { recursive: true, force: true });
    const channel = ['--override-channels', '-c', 'conda-forge'];
    runSetup(
      `Installing Node ${MAJOR}`,
      ['micromamba', 'create', '-qyp', folder, ...channel, spec],
      {
        ifMissing:
          `Belay's checkout needs Node ${MAJOR}, and this is Node ${process.versions.node}. ` +
          `Install Node ${MAJOR} (https://nodejs.org), or install micromamba ` +
          '(https://mamba.readthedocs.io) and this command will fetch it.',
      },
    );
  });
  return join(folder, 'bin/node');
}
