import { type Command, CommanderError } from 'commander';
import { EXIT, Failure } from './exit.ts';
import { type Streams, Terminal } from './terminal/terminal.ts';

type ProgramMaker = (terminal: Terminal) => Command;

/** The listeners stay, because one Ctrl-C arrives again from npm and from each parent process. */
export function untilSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());
    // Only for a parent that opened a channel to this process: it has died.
    process.on('disconnect', resolve);
  });
}

function attach(command: Command, terminal: Terminal): Command {
  for (const inner of command.commands) attach(inner, terminal);
  return command.exitOverride().configureOutput({
    writeOut: (text) => terminal.write(text),
    writeErr: (text) => void (terminal.isJson || terminal.note(text.trimEnd())),
    outputError: () => undefined,
  });
}

function usageFailure({ code, message }: CommanderError): Failure {
  const fault = code === 'commander.help' ? 'Name a command.' : message.replace(/^error: /, '');
  return new Failure('usage', `${fault}\nAdd --help to see the usage.`);
}

/** Runs one command line, and gives its exit status. */
export async function execute(
  make: ProgramMaker,
  args: string[],
  streams: Streams,
): Promise<number> {
  // Known before parsing, so that a mistake in the usage is JSON too.
  const isJson = args
    .slice(0, args.includes('--') ? args.indexOf('--') : undefined)
    .includes('--json');
  const terminal = new Terminal(streams, isJson);
  try {
    await attach(make(terminal), terminal).parseAsync(args, { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    const failure =
      error instanceof CommanderError
        ? usageFailure(error)
        : (await import('./failures.ts')).failureOf(error);
    terminal.report(failure);
    return EXIT[failure.code];
  }
}

/** Exits once a pipe has taken all output, even if a user's module has left something open. */
export async function runProgram(make: ProgramMaker): Promise<never> {
  const outputs = [process.stdout, process.stderr];
  let isLost = false;
  // A reader such as `head` may leave early.
  for (const output of outputs)
    output.on('error', ({ code }: NodeJS.ErrnoException) => (isLost ||= code !== 'EPIPE'));
  const status = await execute(make, process.argv.slice(2), process);
  await Promise.all(
    outputs.map((output) => new Promise((done) => output.write('', () => setImmediate(done)))),
  );
  return process.exit(status || (isLost ? EXIT.internal : 0));
}
