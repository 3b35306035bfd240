import { type Command, Option } from 'commander';
import type { Terminal } from '../terminal/terminal.ts';
import { addBatches } from './batches.ts';
import { commandsOf } from './declare.ts';
import { localCommand } from './local.ts';
import { configOption } from './options.ts';
import { count, dollars, pairs, percent, seconds, whole } from './values.ts';

const FILES_HELP =
  '\nA file is an agent in YAML or JSON, or a JS or TS module that exports agents.\nOr it has the keys `budgets` and `policy`.\nWith none named, those under `agents` in belay.yaml are taken.';

export function addBuildCommands(program: Command, terminal: Terminal): void {
  commandsOf(program, terminal, () => import('../actions/init.ts'))
    .local('init [folder]', 'make a working project, with a test', 'init')
    .option('--no-install', 'do not run npm install');

  commandsOf(program, terminal, () => import('../actions/demo.ts'))
    .local('demo', "watch a refund agent's first Friday night", 'demo')
    .option('--open', "then open the console on the weekend's data, until Ctrl-C");

  program.addCommand(
    localCommand('dev', terminal, async (...args) =>
      (await import('../actions/dev.ts')).dev(...args),
    ).description('run Belay here, and reload agents and config as they change'),
  );

  commandsOf(program, terminal, () => import('../actions/validate.ts'))
    .local('validate [files...]', 'check belay.yaml and agents, with no server', 'validate')
    .addOption(configOption())
    .option('--cluster', 'allow only the models that belay.yaml declares, as "belay serve" does')
    .addHelpText('after', FILES_HELP);

  commandsOf(program, terminal, () => import('../actions/apply.ts'))
    .connected(
      'apply [files...]',
      "save agents as new versions, budgets and the tenant's policy",
      'apply',
    )
    .option('--percent <share>', 'give the new version only this share of new runs', percent)
    .option('--dry-run', 'show what would change in budgets and the policy, and save nothing')
    .option('--yes', 'do not ask before those changes are saved')
    .addHelpText('after', FILES_HELP);

  commandsOf(program, terminal, () => import('../actions/run.ts'))
    .connected('run', 'run an agent, stream its answer and ask for approvals', 'run')
    .argument('<agent>', "a saved agent's name, or a file or module, which is saved first")
    .argument('[input]', 'the message (default, or "-": standard input)')
    .option('--input-json', 'read the input as JSON')
    .option('--agent <name>', 'which one, when the module exports several')
    .option('--agent-version <number>', 'of a saved agent, in place of the live one', whole)
    .option('--thread <id>', 'share history with the runs of this thread')
    .addOption(
      new Option('--when-busy <choice>', 'if the thread has an open run').choices([
        'queue',
        'refuse',
        'interrupt',
      ]),
    )
    .option('--user <user>', 'whom it is for, in rules, budgets and reports')
    .option('--label <name=value>', 'for rules and reports (repeatable)', pairs)
    .option('--var <name=value>', "for the agent's instructions (repeatable)", pairs)
    .option('--context <json>', 'an object for tools and rules, which no model sees')
    .option('--id <id>', "the run's id. The same command again follows that run")
    .option('--max-turns <count>', "in place of the agent's", whole)
    .option('--budget <usd>', "a cap in dollars, below the agent's", dollars)
    .option('--budget-tokens <count>', "a cap in tokens, below the agent's", count)
    .option('--timeout <seconds>', 'stop waiting after this long. The run stays open', seconds)
    .addHelpText(
      'after',
      '\nExample:\n  belay run agent.mjs "Refund order A-900." --user ana --budget 0.10',
    );

  addBatches(program, terminal);
}
