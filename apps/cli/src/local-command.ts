import { existsSync } from 'node:fs';
import { Port } from '@belay/config';
import { Command, InvalidArgumentError } from 'commander';

export interface LocalOptions {
  port: number;
  data: string;
  config: string | undefined;
}

function parsePort(text: string): number {
  const { data: port, error } = Port.safeParse(text);
  if (error) throw new InvalidArgumentError(error.issues[0]?.message ?? '');
  return port;
}

/** A command that runs Belay on this machine. `belay dev` and the local cluster take the same flags. */
export function localCommand(name: string, run: (options: LocalOptions) => Promise<void>): Command {
  return new Command(name)
    .option('--port <port>', 'the port on 127.0.0.1', parsePort, 7420)
    .option('--data <folder>', 'where everything is kept', '.belay')
    .option('--config <file>', 'the models and agents (default: belay.yaml, if there is one)')
    .action(({ port, data, config }: LocalOptions) =>
      run({ port, data, config: config ?? ['belay.yaml'].find((file) => existsSync(file)) }),
    );
}

/** A key that the user chose is not printed, since this output may be kept as a log. */
export function printReady(
  url: string,
  admin: { key: string; file?: string },
  facts: Record<string, string>,
): void {
  const key = admin.file ? `${admin.key} (kept in ${admin.file})` : 'from BELAY_ADMIN_KEY';
  const lines = Object.entries({ Key: key, ...facts }).map(
    ([name, fact]) => `  ${name.padEnd(8)}${fact}`,
  );
  console.log([`Belay is ready on ${url}`, ...lines].join('\n'));
}
