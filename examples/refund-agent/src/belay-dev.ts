import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';

export const exampleFile = (name: string): string =>
  fileURLToPath(new URL(`../${name}`, import.meta.url));

export interface BelayDev {
  url: string;
  process: ChildProcess;
  exited: Promise<unknown>;
}

/** Starts `belay dev` and waits until it is ready. If it cannot start, it has said why, and we exit. */
export function startBelayDev(
  cli: string,
  flags: string[],
  { env, print }: { env?: NodeJS.ProcessEnv; print?(line: string): void },
): Promise<BelayDev> {
  const child = spawn(process.execPath, [cli, 'dev', ...flags], {
    env: { ...process.env, ...env },
    // `belay dev` stops when the channel closes, which even SIGKILL here brings about.
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  const giveUp = (code: number | null): never => process.exit(code ?? 1);
  child.once('exit', giveUp);

  return new Promise((resolve) => {
    createInterface(child.stdout as Readable).on('line', (line) => {
      print?.(line);
      const [, url] = /ready on (\S+)/.exec(line) ?? [];
      if (!url) return;
      child.off('exit', giveUp);
      resolve({ url, process: child, exited: once(child, 'exit') });
    });
  });
}
