import { inspect } from 'node:util';
import type { Exported } from '../agents/modules.ts';
import type { Connection } from '../connection.ts';
import { failureOf } from '../failures.ts';
import type { Terminal } from '../terminal/terminal.ts';

const GRACE_SECONDS = 5;
/** One Ctrl-C arrives again from npm and from each parent process. A later one ends the process. */
const ECHO_MS = 1000;

/** The run's own events tell of a tool that threw, but not where. */
function showFault(terminal: Terminal, error: unknown): void {
  // By its name, since a user's module may bring another copy of the SDK.
  if ((error as Error | undefined)?.name === 'ToolThrew')
    terminal.hint(inspect((error as Error).cause));
  else terminal.report(failureOf(error));
}

/** Serves a module's tools during `work`, whose signal aborts on Ctrl-C. */
export async function whileServing(
  terminal: Terminal,
  { belay }: Connection,
  own: Exported | undefined,
  work: (signal: AbortSignal) => Promise<void>,
  draft?: string,
): Promise<void> {
  const tools = new Set(own?.agents.flatMap(({ tools = [] }) => [...tools]));
  const agents = own?.agents
    .flatMap((agent) => [agent, ...(agent.team ?? [])])
    .map(({ name }) => name);
  const worker =
    tools.size > 0
      ? belay.worker({ tools, agents, draft, onError: (error) => showFault(terminal, error) })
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
