import type { Exported } from '../agents/modules.ts';
import type { Connection } from '../connection.ts';
import { failureOf } from '../failures.ts';
import type { Terminal } from '../terminal/terminal.ts';

const GRACE_SECONDS = 5;
/** One Ctrl-C arrives again from npm and from each parent process. A later one ends the process. */
const ECHO_MS = 1000;

/** Serves a module's tools during `work`, whose signal aborts on Ctrl-C. */
export async function whileServing(
  terminal: Terminal,
  { belay }: Connection,
  own: Exported | undefined,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const tools = new Set(own?.agents.flatMap(({ tools = [] }) => [...tools]));
  const worker =
    tools.size > 0
      ? belay.worker({ tools, onError: (error) => terminal.report(failureOf(error)) })
      : undefined;
  const interrupt = new AbortController();
  const onInterrupt = (): void => {
    interrupt.abort();
    setTimeout(() => process.off('SIGINT', onInterrupt), ECHO_MS).unref();
  };
  process.on('SIGINT', onInterrupt);
  try {
    await work(interrupt.signal);
  } finally {
    const graceSeconds = interrupt.signal.aborted ? GRACE_SECONDS : undefined;
    await terminal.during('Waiting for running tools', async () => worker?.stop({ graceSeconds }));
    if (!interrupt.signal.aborted) process.off('SIGINT', onInterrupt);
  }
}
