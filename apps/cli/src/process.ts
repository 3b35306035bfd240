import { ConfigError } from '@belay/config';
import type { Command } from 'commander';

/** The listeners stay, because one Ctrl-C arrives again from npm and from each parent process. */
export function untilSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());
    // Only for a parent that opened a channel to this process: it has died.
    process.on('disconnect', resolve);
  });
}

/** Runs a command and exits. What the user can fix is printed without a stack. */
export async function runProgram(program: Command): Promise<never> {
  try {
    await program.parseAsync();
    return process.exit(0);
  } catch (error) {
    const isFixable =
      error instanceof ConfigError || (error as NodeJS.ErrnoException).path !== undefined;
    console.error(isFixable ? (error as Error).message : error);
    return process.exit(1);
  }
}
