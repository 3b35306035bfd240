import { cpSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CLI, launch, OFFLINE, ROOT } from './support/processes.ts';

const PATTERNS = `${ROOT}examples/patterns/`;
const SAYS = {
  'async-workflow.ts': 'paid B\n',
  'later.ts': 'The lease is signed.\n',
  'batch.ts': /^The tent.*covered: true }\n.*glove.*covered: false }\n2 completed, 0 failed\n$/,
  'code-act.ts': "{ reminded: [ 'A', 'C' ], euros: 1020 }\n",
  'consensus.ts': '{ yes: 2, isCarried: true }\n',
  'debate.ts': /^(.+\.\n){4}The winner: against\n$/,
  'http-later.ts': 'The money has arrived.\n',
  'http-tool.ts': 'ana sent {"amount":25} to /orders/A7/refunds\n',
  'user-token.ts': 'Booked with Bearer [secret]\n',
  'long-thread.ts': /^Before lesson \d: Ana has learnt/,
  'own-strategy.ts': '8 (3 votes)\n',
  'plan-execute.ts': 'You go by bus, in seat 12. (failed, succeeded)\n',
  'react.ts': 'Lisbon is warmer. (2 calls in 2 turns)\n',
  'reflexion.ts': 'We have paid back your 25 euros. (1 refund)\n',
  'team.ts': /^lead > payments > transfer\nYou will have it tomorrow/,
  'waiting.ts': 'Which size?\nYour shirt is on its way, with receipt R-7.\n',
  'workflow.ts': "[ 'paid A', 'paid B', 'refused C' ]\n",
};

const folder = mkdtempSync(join(tmpdir(), 'belay-patterns-'));
afterAll(() => rmSync(folder, { recursive: true }));

function freshCopy() {
  const cwd = mkdtempSync(join(folder, 'copy-'));
  cpSync(PATTERNS, cwd, { recursive: true, filter: (path) => !path.endsWith('.belay') });
  return cwd;
}

async function outputOf(args, cwd = freshCopy()) {
  const program = launch(args, { cwd, env: OFFLINE });
  const code = await program.exited;
  return code === 0 ? program.output : `It exited with ${code}: ${program.output}`;
}

it.each(readdirSync(PATTERNS).filter((name) => name.endsWith('.ts')))(
  '%s runs offline',
  async (name) => expect(await outputOf([PATTERNS + name])).toMatch(SAYS[name]),
);

describe('the YAML workflow, from the command line', () => {
  const args = [CLI, 'run', 'ticket.yaml', '{"text": "It is broken."}'];
  let cwd, server;
  beforeAll(async () => {
    cwd = freshCopy();
    server = launch([CLI, 'dev', '--port', 0], { cwd, env: OFFLINE });
    await server.printed(/ready on (\S+)/);
  });
  afterAll(() => server.stop());

  it('takes its answer from another terminal', async () => {
    const run = launch([...args, '--input-json'], { cwd, env: OFFLINE });
    const id = await run.printed(/runs answer (\S+)/);
    expect(await outputOf([CLI, 'runs', 'answer', id, 'Sorry.'], cwd)).toContain('Answered.');
    await run.exited;
    expect(run.output).toMatch(/What shall we say to "It is broken."\?.*"reply": ?"Sorry."/s);
  });

  it('names the flag for an input in JSON', async () =>
    expect(await outputOf(args, cwd)).toMatch(/exited with 7: .*add --input-json/s));
});

it('tells the night shift by its name', async () => {
  const output = await outputOf([`${ROOT}tools/launcher/example.mjs`, 'night-shift']);
  expect(output).toMatch(/^(.+\n {2}SIGKILL\n){5}.*"refunded":400.*\n.*\nOne trace holds 4 runs/);
});

it('pays each invoice once, across kills of the runtime and the worker', async () => {
  const output = await outputOf([`${ROOT}tools/launcher/example.mjs`, 'invoices', '300']);
  expect(output.match(/SIGKILL/g)).toHaveLength(4);
  expect(output).toMatch(/\nThe bank made 300 payments for 300 invoices. A person approved 6.\n$/);
}, 240_000);
