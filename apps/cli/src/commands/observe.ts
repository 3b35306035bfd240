import { type Command, Option } from 'commander';
import type { Terminal } from '../terminal/terminal.ts';
import { commandsOf, group } from './declare.ts';
import { paged, withRunFilter } from './options.ts';
import { repeated, seconds, whole } from './values.ts';

function addRuns(program: Command, terminal: Terminal): void {
  const runs = group(
    program,
    'runs',
    'list, show, follow, answer, cancel, resume, fork and export runs',
  );
  const { connected } = commandsOf(runs, terminal, () => import('../actions/runs.ts'));
  withRunFilter(paged(connected('list', 'list runs, newest first', 'list'), 20))
    .addOption(
      new Option('--status <status>', 'only with this status').choices([
        'running',
        'waiting',
        'completed',
        'failed',
        'cancelled',
      ]),
    )
    .option(
      '--search <words>',
      'only those with these in their input, calls, output, id, user or labels',
    )
    .option('--parent <id>', 'only the children of this run')
    .option('--error-code <code>', 'only those that failed with this code');
  connected('show [id]', 'show a run and its tool calls (default: the newest)', 'show');
  commandsOf(runs, terminal, () => import('../actions/run.ts'))
    .connected(
      'follow <id> [module]',
      "stream a run until it ends, and serve a module's tools",
      'follow',
    )
    .option('--timeout <seconds>', 'stop waiting after this long', seconds);
  const waits = commandsOf(runs, terminal, () => import('../actions/waits.ts'));
  waits
    .connected('answer <id> <answer>', 'answer the question that a run waits on', 'answer')
    .option('--question <id>', 'which one, when it has several open');
  waits
    .connected('send <id> <event> [json]', 'send a run an outside event, with its data', 'send')
    .option('--id <id>', 'an event with the id of an earlier one is not taken again');
  withRunFilter(
    connected('cancel [id]', 'cancel a run, or all open ones that match', 'cancel'),
  ).option('--all', 'every open run');
  withRunFilter(connected('resume [id]', 'go on where a run failed, or all that match', 'resume'))
    .option('--error-code <code>', 'only those that failed with this code')
    .option('--all', 'every failed run');
  commandsOf(runs, terminal, () => import('../actions/fork.ts'))
    .connected('fork <id>', 'go on live from a step of an ended run, with changes', 'fork')
    .argument('[agent]', "an agent's file or module, which is used and not saved")
    .option('--seq <event>', 'the event whose step is taken anew (default: the start)', whole)
    .option('--model <name>', "in place of the agent's models (repeatable)", repeated)
    .option('--instructions <text>', "in place of the agent's")
    .option('--input <text>', 'at the start it replaces the input, and later it is added')
    .option('--input-json', 'read --input as JSON')
    .option('--agent-version <number>', "in place of the run's", whole)
    .option('--repeat <tool>', 'let its recorded calls be made again (repeatable)', repeated)
    .option('--id <id>', "the fork's id")
    .option('--timeout <seconds>', 'stop waiting after this long', seconds);
  const requests = commandsOf(runs, terminal, () => import('../actions/requests.ts'));
  paged(requests.connected('calls <id>', "list a run's model calls", 'list'));
  requests
    .connected('request <id>', 'show what a model got in one of those calls', 'show')
    .option('--call <number>', 'which one (default: the last)', whole)
    .option('--body', 'print the JSON that went to the provider')
    .option('--model <name>', 'print the JSON for this model');
  commandsOf(runs, terminal, () => import('../actions/replay.ts'))
    .connected('export <id>', 'write a run down, for "belay replay" and for tests', 'exportRun')
    .option('--out <file>', 'default: standard output');
}

function addApprovals(program: Command, terminal: Terminal): void {
  const approvals = group(
    program,
    'approvals',
    'list, show and decide the calls that wait for a person',
  );
  const { connected } = commandsOf(approvals, terminal, () => import('../actions/approvals.ts'));
  const deciding = (...args: Parameters<typeof connected>): Command =>
    connected(...args).option(
      '--digest <digest>',
      'of the arguments that you saw. Needed once somebody has changed them',
    );

  paged(connected('list', 'list approvals', 'list'))
    .addOption(
      new Option('--status <status>', 'only with this status')
        .choices(['pending', 'decided', 'expired', 'withdrawn', 'all'])
        .default('pending'),
    )
    .option('--run <id>', 'only of this run');
  connected('show <id>', 'show a call, its rules and its votes', 'show');
  deciding('approve <id>', 'let the call run', 'approve').option('--reason <text>', 'why');
  deciding('reject <id>', 'refuse the call', 'reject').requiredOption(
    '--reason <text>',
    'why, which the model is told',
  );
  deciding('modify <id>', 'let the call run with other arguments', 'modify')
    .requiredOption('--arguments <json>', 'they replace all arguments')
    .option('--reason <text>', 'why');
  deciding('resolve <id>', 'say what became of a call whose result was lost', 'resolve')
    .addOption(
      new Option('--succeeded <result>', 'it took effect, with this result as JSON').conflicts([
        'failed',
        'retry',
      ]),
    )
    .addOption(new Option('--failed <reason>', 'it took no effect').conflicts('retry'))
    .option('--retry', 'run it again');
}

export function addObserveCommands(program: Command, terminal: Terminal): void {
  addRuns(program, terminal);
  addApprovals(program, terminal);
  commandsOf(program, terminal, () => import('../actions/trace.ts'))
    .connected(
      'trace [run]',
      "show a run's steps with times and cost (default: the newest)",
      'trace',
    )
    .option('--search <words>', 'take the run that best matches these, as in runs --search')
    .option('--html <file>', 'write one page that opens offline')
    .addOption(
      new Option('--format <format>', 'print it for another tool')
        .choices(['json', 'otlp', 'atif'])
        .conflicts('html'),
    );
  paged(
    commandsOf(program, terminal, () => import('../actions/spend.ts')).connected(
      'spend',
      'show tokens and dollars spent',
      'spend',
    ),
  )
    .option('--by <group>', 'agent, model, user, day, hour or label:NAME', 'agent')
    .option('--from <time>', 'since, such as 2026-12-25')
    .option('--to <time>', 'until just before')
    .option('--time-zone <zone>', 'of days and dates', 'UTC');
}
