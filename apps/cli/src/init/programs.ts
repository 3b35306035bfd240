import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Failure } from '../exit.ts';

/** Its output is shown only if it fails. */
export async function runQuietly(program: string, args: string[], cwd: string): Promise<void> {
  // On Windows npm is a script, which only a shell starts. No argument comes from the user.
  const shell = process.platform === 'win32' && program === 'npm';
  const child = spawn(program, args, { cwd, shell, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => (output += text));
  const [status] = (await once(child, 'close').catch(() => {
    throw new Failure(
      'invalid',
      `${program} cannot be started. It comes with Node, and must be on the PATH.`,
    );
  })) as [number | null];
  if (status !== 0)
    throw new Failure(
      'invalid',
      `${output.trim()}\n"${[program, ...args].join(' ')}" failed in ${cwd}.`,
    );
}
