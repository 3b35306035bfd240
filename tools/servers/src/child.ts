import { spawn, type SpawnOptions } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ServerError } from './server-error.ts';

const STOP_LIMIT_MS = 25_000;
const START_LIMIT_MS = 120_000;

export interface Child {
  exited: Promise<void>;
  stop(): Promise<void>;
}

/**
 * Starts a program that ends with this process. It gets a process group of its own, so that
 * Ctrl-C reaches only the parent, which stops its children in the right order.
 */
export function startChild(program: string, args: string[], options: SpawnOptions): Child {
  const child = spawn(program, args, { detached: true, ...options });
  const kill = (): void => void child.kill('SIGKILL');
  process.on('exit', kill);
  const exited = new Promise((ended) => child.once('exit', ended).once('error', ended)).then(
    () => void process.off('exit', kill),
  );
  return {
    exited,
    async stop() {
      child.kill('SIGTERM');
      const timer = setTimeout(kill, STOP_LIMIT_MS);
      await exited;
      clearTimeout(timer);
    },
  };
}

function isListening(port: number): Promise<boolean> {
  return new Promise((answer) => {
    const socket = connect(port, '127.0.0.1', () => {
      socket.destroy();
      answer(true);
    }).on('error', () => answer(false));
  });
}

/** Starts a server that logs to a file, and waits until it listens. */
export async function startServer(
  { name, port, logFile }: { name: string; port: number; logFile: string },
  program: string,
  args: string[],
): Promise<Child> {
  const log = openSync(logFile, 'a');
  const child = startChild(program, args, { stdio: ['ignore', log, log] });
  closeSync(log);
  let hasExited = false;
  void child.exited.then(() => (hasExited = true));

  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await isListening(port))) {
    if (hasExited || Date.now() > deadline) {
      await child.stop();
      const tail = readFileSync(logFile, 'utf8').slice(-2000);
      throw new ServerError(`${name} did not start. The end of ${logFile}:\n${tail}`);
    }
    await sleep(100);
  }
  return child;
}
