import { type Command, Option } from 'commander';
import type { Terminal } from '../terminal/terminal.ts';
import { commandsOf, group } from './declare.ts';
import { paged } from './options.ts';
import { addSchedules } from './schedules.ts';
import { count, dollars, percent, percents, repeated, whole } from './values.ts';

const FORCE = ['--force', 'take a name that looks like a slip for a known one'] as const;

function addAgents(program: Command, terminal: Terminal): void {
  const agents = group(
    program,
    'agents',
    'list and compare agents, and choose their live versions',
  );
  const { connected } = commandsOf(agents, terminal, () => import('../actions/agents.ts'));
  paged(connected('list', 'list the saved agents', 'list'));
  connected('show <name>', 'print an agent as YAML', 'show').argument(
    '[version]',
    'default: the live one',
    whole,
  );
  paged(connected('versions <name>', 'list its versions, newest first', 'versions'));
  connected('diff <name>', 'show what changed between two versions', 'diff')
    .argument('[from]', 'default: the one before "to"', whole)
    .argument('[to]', 'default: the latest', whole);
  connected('rollback <name>', 'make an earlier version the live one', 'rollback').argument(
    '[version]',
    'default: the one that was live before',
    whole,
  );
  connected('rollout <name>', 'show or set which versions take new runs', 'rollout')
    .argument('[version]', 'the one to make live', whole)
    .option('--percent <share>', 'give it only this share, beside the live one', percent);
}

function addPause(program: Command, terminal: Terminal): void {
  const pause = group(
    program,
    'pause',
    'the kill switch: hold back an agent, a tool or everything',
  );
  const { connected } = commandsOf(pause, terminal, () => import('../actions/pause.ts'));
  connected('list', 'list what is paused', 'list');
  connected('set', 'pause something', 'set')
    .option('--agent <pattern>', "the agent's model calls and tool calls")
    .option('--tool <pattern>', "the tool's calls. With --agent, only that agent's")
    .addOption(new Option('--all', 'every call of the tenant').conflicts(['agent', 'tool']))
    .option('--reason <text>', 'why')
    .option(...FORCE);
  connected('lift <id>', 'let the held calls go on', 'lift');
}

function addBudgets(program: Command, terminal: Terminal): void {
  const budgets = group(program, 'budgets', 'list, set and delete caps on spend');
  const { connected } = commandsOf(budgets, terminal, () => import('../actions/budgets.ts'));
  paged(connected('list', 'list budgets and their use', 'list'));
  connected('show <name>', 'show a budget', 'show').option(
    '--user <user>',
    'whose use, if it is for each user',
  );
  connected('set <name>', 'make a budget, or replace it whole', 'set')
    .option('--usd <amount>', 'the cap in dollars', dollars)
    .option('--tokens <count>', 'the cap in tokens', count)
    .addOption(
      new Option('--period <period>', 'when the count starts again')
        .choices(['total', 'day', 'month'])
        .default('total'),
    )
    .option('--time-zone <zone>', 'of the period', 'UTC')
    .option('--agent <name>', 'count only this agent')
    .option('--user <user>', 'count only this user, or "*" for a cap on each')
    .option(
      '--threshold <percent>',
      'send an event at this use (repeatable, default: 80)',
      percents,
    )
    .option(...FORCE);
  connected('delete <name>', 'delete a budget', 'remove');
}

function addKeys(program: Command, terminal: Terminal): void {
  const keys = group(program, 'keys', 'list, create and revoke API keys');
  const { connected } = commandsOf(keys, terminal, () => import('../actions/keys.ts'));
  paged(connected('list', 'list keys, without their secrets', 'list'));
  connected('create <name>', 'make a key for a person or a program, and print it once', 'create')
    .requiredOption(
      '--role <role>',
      'admin, developer, approver, worker, viewer or caller (repeatable)',
      repeated,
    )
    .option('--group <group>', "an approver's group (repeatable)", repeated)
    .option('--agent <pattern>', 'hold it to these agents (repeatable)', repeated)
    .option('--tool <pattern>', 'hold a worker to these tools (repeatable)', repeated)
    .option('--mcp-server <pattern>', 'let it reach these MCP servers (repeatable)', repeated)
    .option('--rate <count>', 'the most requests a second', whole)
    .option('--expires <time>', 'such as 2027-01-31');
  connected('revoke <id>', 'revoke a key', 'revoke');
}

export function addGovernCommands(program: Command, terminal: Terminal): void {
  for (const add of [addAgents, addSchedules, addPause, addBudgets, addKeys])
    add(program, terminal);
}
