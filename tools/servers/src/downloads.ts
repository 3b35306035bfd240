import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { lock } from 'proper-lockfile';
import { ServerError } from './server-error.ts';

/** The cache folder called `name`, which `install` fills on first use. */
export async function cached(
  name: string,
  install: (folder: string) => Promise<unknown>,
): Promise<string> {
  const cache = process.env.BELAY_CACHE ?? join(homedir(), '.cache/belay');
  const folder = join(cache, name);
  const stamp = join(folder, '.installed');
  if (existsSync(stamp)) return folder;

  mkdirSync(cache, { recursive: true });
  const retries = { retries: 900, factor: 1, minTimeout: 1000 };
  const unlock = await lock(folder, { realpath: false, retries });
  try {
    if (!existsSync(stamp)) {
      console.error(`Downloading ${name} to ${cache}...`);
      rmSync(folder, { recursive: true, force: true });
      await install(folder);
      writeFileSync(stamp, '');
    }
  } finally {
    await unlock();
  }
  return folder;
}

/** Runs a program to its end. `install` tells the user what to install when it is missing. */
export async function runProgram(
  program: string,
  args: string[],
  install: string,
  env: Record<string, string> = {},
): Promise<void> {
  try {
    await promisify(execFile)(program, args, {
      maxBuffer: 2 ** 26,
      env: { ...process.env, ...env },
    });
  } catch (error) {
    const { code, message, stdout } = error as NodeJS.ErrnoException & { stdout?: string };
    throw new ServerError(
      code === 'ENOENT'
        ? `${program} is not on the PATH. Install ${install}, or start a Docker engine.`
        : `${message}${stdout ?? ''}\nThis step needs ${install}.`,
    );
  }
}

/** The folder that holds this package, with its programs in `bin`. */
export function fromCondaForge(name: string, version: string): Promise<string> {
  const channel = ['--override-channels', '-c', 'conda-forge'];
  return cached(`${name}-${version}`, (folder) =>
    runProgram(
      'micromamba',
      ['create', '-qyp', folder, ...channel, `${name}=${version}`],
      'micromamba (https://mamba.readthedocs.io)',
    ),
  );
}

/** The node_modules of a package that is too large for every install of the workspace. */
export async function fromNpm(
  name: string,
  version: string,
  env: Record<string, string> = {},
  beside: string[] = [],
): Promise<string> {
  const others = beside.length > 0 ? `-${hash('sha256', beside.join()).slice(0, 8)}` : '';
  const folder = await cached(`${name.replace(/.*\//, '')}-${version}${others}`, (prefix) =>
    runProgram(
      'npm',
      ['install', '--prefix', prefix, '--no-audit', '--no-fund', `${name}@${version}`, ...beside],
      'npm',
      env,
    ),
  );
  return join(folder, 'node_modules');
}

/** A folder for PYTHONPATH. */
export function fromPypi(name: string, version: string): Promise<string> {
  return cached(`python-${name}-${version}`, (folder) =>
    runProgram(
      'python3',
      ['-m', 'pip', 'install', '--quiet', '--target', folder, `${name}==${version}`],
      'Python 3.10 or later, with pip',
    ),
  );
}
