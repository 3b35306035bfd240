import { type Command, Option } from 'commander';
import type { Terminal } from '../terminal/terminal.ts';
import { commandsOf, group } from './declare.ts';
import { addKnowledge } from './knowledge.ts';
import { paged } from './options.ts';
import { auditEnd, interval, publicKeys, whole } from './values.ts';

function addDeadLetters(program: Command, terminal: Terminal): void {
  const letters = group(program, 'dead-letters', 'list and replay messages that were put aside');
  const { connected } = commandsOf(letters, terminal, () => import('../actions/dead-letters.ts'));
  paged(connected('list', 'list them, newest first', 'list'));
  connected('replay [id...]', 'send them to their topics again', 'replay').option(
    '--all',
    'every one',
  );
  connected('delete [id...]', 'delete them', 'remove').option('--all', 'every one');
}

function addParked(program: Command, terminal: Terminal): void {
  const parked = group(program, 'parked', 'list and retry records that cannot be read');
  const { connected } = commandsOf(parked, terminal, () => import('../actions/parked.ts'));
  paged(connected('list', 'list them, oldest first', 'list'));
  connected('retry [id...]', 'try them again now', 'retry').option('--all', 'every one');
}

function addMcp(program: Command, terminal: Terminal): void {
  const mcp = group(program, 'mcp', "list MCP servers' tools, and accept a changed one");
  const { connected } = commandsOf(mcp, terminal, () => import('../actions/mcp.ts'));
  connected('list', 'list the servers and their tools', 'list');
  connected('show <tool>', "show a tool's pinned definition, and the one offered now", 'show');
  connected('accept <tool> <digest>', 'pin the offered definition', 'accept');
}

function addErasing(program: Command, terminal: Terminal): void {
  const { connected } = commandsOf(program, terminal, () => import('../actions/erase.ts'));
  connected('erase', "erase a run, or all of an end user's, for good", 'erase')
    .option('--run <id>', 'this run, with those that it resumes or that resume it')
    .option('--user <user>', 'every run for this user');
  connected('retention', 'show or set how long runs are kept', 'retention')
    .addOption(
      new Option('--days <count>', 'erase each so long after its end')
        .argParser(whole)
        .conflicts('forever'),
    )
    .option('--forever', 'erase none');
}

function addBackups(program: Command, terminal: Terminal): void {
  const { local } = commandsOf(program, terminal, () => import('../actions/backup.ts'));
  const data = ['--data <folder>', 'default: the database of BELAY_MONGO_URL, or .belay'] as const;
  local('backup <file>', 'copy the whole store to a file, also while Belay runs', 'backup')
    .option(...data)
    .option('--stopped', 'every service is stopped, as a standalone MongoDB needs');
  local('restore [file]', 'fill an empty store from a backup, and pause it', 'restore')
    .option(...data)
    .option('--in-place', 'only pause a store that other tools have put back');
}

export function addOperateCommands(program: Command, terminal: Terminal): void {
  commandsOf(program, terminal, () => import('../actions/doctor.ts'))
    .connected('doctor', 'check Node, the config, keys, the server, models and workers', 'doctor')
    .option(
      '--live [model...]',
      'send each declared model, or these, one small run, which is charged',
    );

  commandsOf(program, terminal, () => import('../actions/serve.ts'))
    .local('serve', 'run services on your Kafka and MongoDB', 'serve')
    .argument('<service...>', 'all, or some such as gateway and orchestrator')
    .addHelpText('after', '\nIt needs BELAY_KAFKA_BROKERS and BELAY_MONGO_URL.');

  commandsOf(program, terminal, () => import('../actions/create-topics.ts'))
    .local('create-topics', 'create the missing Kafka topics, and exit', 'createTopics')
    .addHelpText('after', '\nIt needs BELAY_KAFKA_BROKERS, and waits for a Kafka that is down.');

  commandsOf(program, terminal, () => import('../actions/republish.ts'))
    .connected('republish', "send recent runs' results, spans and audit records again", 'republish')
    .option('--since <interval>', 'how far back, such as 6h (without it: show progress)', interval);

  addDeadLetters(program, terminal);
  addParked(program, terminal);
  addMcp(program, terminal);
  addKnowledge(program, terminal);
  addErasing(program, terminal);
  addBackups(program, terminal);

  const audit = group(program, 'audit', 'check an export of the audit trail');
  commandsOf(audit, terminal, () => import('../actions/audit.ts'))
    .local('verify', 'check offline that no record was edited, removed or reordered', 'verify')
    .argument('<file>', 'the answer of GET /v1/audit/export')
    .option('--key <public key>', 'one that may have signed it (repeatable)', publicKeys)
    .option('--after <seq:hash>', 'the end of an earlier export, which it must continue', auditEnd);
}
