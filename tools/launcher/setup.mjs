import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** A problem that the user can fix, printed without a stack. */
export class SetupError extends Error {}

function readText(file) {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  }
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error.code === 'EPERM';
  }
}

async function lock(file) {
  mkdirSync(dirname(file), { recursive: true });
  for (;;) {
    try {
      return writeFileSync(file, String(process.pid), { flag: 'wx' });
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
    }
    await sleep(200);
    const owner = readText(file);
    if (owner !== undefined && !(owner && isAlive(Number(owner)))) rmSync(file, { force: true });
  }
}

/** Runs `step` unless `stampFile` holds `stamp`. Of two commands started together, one waits. */
export async function whenStale({ stampFile, stamp, lockFile }, step) {
  if (readText(stampFile) === stamp) return;
  await lock(lockFile);
  try {
    if (readText(stampFile) === stamp) return;
    step();
    writeFileSync(stampFile, stamp);
  } finally {
    rmSync(lockFile, { force: true });
  }
}

/** Runs a set-up program quietly, leaving stdout to the command that the user asked for. */
export function runSetup(doing, [program, ...args], { ifMissing, ...options }) {
  console.error(`${doing}...`);
  const result = spawnSync(program, args, { encoding: 'utf8', maxBuffer: 2 ** 26, ...options });
  if (result.error?.code === 'ENOENT') throw new SetupError(ifMissing);
  if (result.status !== 0) {
    throw new SetupError(`${doing} failed:\n${result.error ?? result.stdout + result.stderr}`);
  }
}
