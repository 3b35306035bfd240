import { type Command, Option } from 'commander';
import type { Terminal } from '../terminal/terminal.ts';
import { pairs, whole } from './values.ts';

/** It is given the options, and then the arguments in their order. */
type Action = (terminal: Terminal, options: never, ...args: never[]) => Promise<void>;

export const jsonOption = (): Option => new Option('--json', 'print JSON, also for errors');

export const configOption = (): Option =>
  new Option('--config <file>', 'the models and agents (default: belay.yaml, if there is one)');

export const dataOption = (): Option =>
  new Option('--data <folder>', 'where a local Belay keeps everything').default('.belay');

export function addConnectionOptions(command: Command): Command {
  return command
    .optionsGroup('Finding Belay:')
    .addOption(new Option('--url <url>', 'its address').env('BELAY_URL'))
    .option('--key <key>', 'default: BELAY_KEY, BELAY_ADMIN_KEY or the local key')
    .option('--tenant <id>', "for the operator's key: the tenant to act in")
    .addOption(dataOption())
    .addOption(configOption())
    .optionsGroup('Options:');
}

/** Declares commands whose actions are the exports of a module, which is loaded when one runs. */
export function commandsOf<Module>(
  parent: Command,
  terminal: Terminal,
  load: () => Promise<Module>,
): Record<
  'local' | 'connected',
  (usage: string, description: string, action: keyof Module) => Command
> {
  const local = (usage: string, description: string, action: keyof Module): Command => {
    const command = parent.command(usage, { isDefault: usage === 'list' });
    return command
      .description(description)
      .addOption(jsonOption())
      .action(async () => {
        const run = (await load())[action] as Action;
        await run(terminal, command.opts() as never, ...(command.processedArgs as never[]));
      });
  };
  return { local, connected: (...args) => addConnectionOptions(local(...args)) };
}

/** A command such as `runs`, which lists unless it is told something else. */
export function group(parent: Command, name: string, description: string): Command {
  return parent
    .command(name)
    .description(description)
    .configureHelp({})
    .hook('preSubcommand', ({ args: [word], commands }, chosen) => {
      // Otherwise a mistyped word would count as an argument of `list`.
      if (!word || word.startsWith('-') || word === chosen.name()) return;
      const known = commands.map((command) => command.name()).join(', ');
      chosen.error(`${name} has no command '${word}'. Use one of: ${known}.`);
    });
}

export function paged(command: Command, limit = 100): Command {
  return command
    .option('--limit <count>', 'how many to show', whole, limit)
    .option('--after <next>', 'go on where an earlier list stopped');
}

export function withRunFilter(command: Command): Command {
  return command
    .option('--agent <name>', 'only of this agent')
    .option('--agent-version <number>', 'only of this version', whole)
    .option('--user <user>', 'only for this user')
    .option('--thread <id>', 'only on this thread')
    .option('--label <name=value>', 'only with this label (repeatable)', pairs)
    .option('--from <time>', 'only those started since, such as 2026-12-25')
    .option('--to <time>', 'only those started before');
}
