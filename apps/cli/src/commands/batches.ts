import type { Command } from 'commander';
import type { Terminal } from '../terminal/terminal.ts';
import { commandsOf, group } from './declare.ts';
import { paged } from './options.ts';
import { count, dollars, pairs, whole } from './values.ts';

export function addBatches(program: Command, terminal: Terminal): void {
  commandsOf(program, terminal, () => import('../actions/batch.ts'))
    .connected('batch', 'run an agent on each line of a file, and write the results', 'batch')
    .argument('<agent>', "a saved agent's name, or a file or module, which is saved first")
    .argument('<file>', 'the inputs, as CSV, TSV, JSON Lines or a JSON list')
    .option('--out <file>', 'a .csv or .jsonl for the results (default: beside the inputs)')
    .option('--column <name>', 'the one that holds the input (default: "input", or the whole line)')
    .option('--concurrency <count>', 'how many runs work at once (default: 10)', whole)
    .option('--budget <usd>', 'a cap in dollars, for the whole batch', dollars)
    .option('--budget-tokens <count>', 'a cap in tokens, for the whole batch', count)
    .option('--retry', 'try its failed inputs again. A budget then raises the cap')
    .option('--keep-invalid', "start although some lines do not fit the agent's schema")
    .option('--id <id>', 'default: one that follows from the agent and the inputs')
    .option('--agent <name>', 'which one, when the module exports several')
    .optionsGroup('For each run:')
    .option('--agent-version <number>', 'of a saved agent, in place of the live one', whole)
    .option('--user <user>', 'whom it is for, in rules, budgets and reports')
    .option('--label <name=value>', 'for rules and reports (repeatable)', pairs)
    .option('--var <name=value>', "for the agent's instructions (repeatable)", pairs)
    .option('--context <json>', 'an object for tools and rules, which no model sees')
    .option('--max-turns <count>', "in place of the agent's", whole)
    .addHelpText(
      'after',
      '\nThe same command again goes on with the same batch, and repeats nothing.\n\nExample:\n  belay batch agent.mjs invoices.csv --budget 20',
    );

  const batches = group(program, 'batches', 'list batches, retry them or cancel them');
  const { connected } = commandsOf(batches, terminal, () => import('../actions/batches.ts'));
  paged(connected('list', 'list batches, newest first', 'list')).option(
    '--agent <name>',
    'only of this agent',
  );
  connected('show <id>', "show a batch's counts and cost", 'show');
  connected('results <id> <file>', 'write its results so far, as .csv or .jsonl', 'results');
  connected('retry <id>', 'try its failed inputs again', 'retry')
    .option('--budget <usd>', 'raise its cap in dollars', dollars)
    .option('--budget-tokens <count>', 'raise its cap in tokens', count);
  connected('cancel <id>', 'cancel its open runs, and start no more', 'cancel');
  connected('erase <id>', 'cancel it, and erase it with its runs', 'erase');
}
