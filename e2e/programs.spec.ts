import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CLI, launch, OFFLINE, ROOT } from './support/processes.ts';

// Programs and commands on one data folder, with real signals.

const SCRIPT = [{ when: 'go', calls: [{ tool: 'refund', arguments: {} }] }, { text: 'done' }];
const WAITS = /The run (\S+) waits for a person to approve a call of refund/;

let cwd, launched;
beforeEach(() => {
  cwd = mkdtempSync(join(tmpdir(), 'belay-programs-'));
  const models = { scripted: { provider: 'scripted', script: SCRIPT } };
  writeFileSync(join(cwd, 'belay.yaml'), JSON.stringify({ models }));
  launched = [];
});
afterEach(async () => {
  await Promise.all(launched.map((one) => one.stop('SIGKILL')));
  rmSync(cwd, { recursive: true });
});

const node = (args, env) =>
  launched[launched.push(launch(args, { cwd, env: { ...OFFLINE, ...env } })) - 1];
const program = (words, env) => node([`${ROOT}e2e/support/program.mjs`, ...words.split(' ')], env);
const inFolder = (name) => readFileSync(join(cwd, '.belay', name), 'utf8').trim();

async function api(path, body) {
  const headers = {
    authorization: `Bearer ${inFolder('admin.key')}`,
    'content-type': 'application/json',
  };
  const request = { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) };
  return (await fetch(`${inFolder('url')}/v1/${path}`, request)).json();
}

it.each([
  ['SIGINT', 'runs', 'cancelled', 'SIGINT'],
  ['SIGINT', 'runs exits', 'cancelled', 7],
  ['SIGINT', 'runs named', 'waiting', 'SIGINT'],
  ['SIGTERM', 'runs', 'waiting', 'SIGTERM'],
  ['SIGKILL', 'runs', 'waiting', 'SIGKILL'],
])('after %s, the run of a program that "%s" is %s', async (signal, words, status, end) => {
  const first = program(words);
  const id = await first.printed(WAITS);
  expect((await first.stop(signal)) ?? first.child.signalCode).toBe(end);
  const next = program('serves');
  await next.printed(/(Serving)/);
  expect((await api(`runs/${id}`)).status).toBe(status);
  expect(next.output.includes(`${id} of support, waiting`)).toBe(status === 'waiting');
});

it('cancels the run on Ctrl-C in a chat, where that is a key and no signal', async () => {
  const onTerminal = ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', process.execPath];
  const args = [...onTerminal, `${ROOT}e2e/support/program.mjs`, 'runs', 'chats'];
  const chat = launch(args, { cwd, env: OFFLINE, command: 'python3' });
  launched.push(chat);
  const id = await chat.printed(WAITS);
  chat.child.stdin.write('\x03');
  await chat.exited;
  await program('serves').printed(/(Serving)/);
  expect((await api(`runs/${id}`)).status).toBe('cancelled');
});

it.each([
  ['ends', ({ child }) => child.stdin.end()],
  ['is killed', ({ child }) => child.kill('SIGKILL')],
])('a second program carries on when the first %s', async (_how, end) => {
  const first = program('serves');
  await first.printed(/(Serving)/);
  const second = program('runs');
  await second.printed(WAITS);
  end(first);
  await second.printed(/(taken up now)/);
  const [approval] = (await api('approvals?status=pending')).items;
  await api(`approvals/${approval.id}/decision`, { decision: 'approve' });
  expect([await second.exited, second.output]).toEqual([0, expect.stringMatching('Output: done')]);
  expect(readFileSync(join(cwd, 'paid'), 'utf8')).toBe('paid\n');
});

describe('with BELAY_KEY and no BELAY_URL', () => {
  it('neither a program nor a command starts a runtime', async () => {
    const env = { BELAY_KEY: 'belay_of_production' };
    for (const one of [program('runs', env), node([CLI, 'run', 'support', 'go'], env)]) {
      expect(await one.exited).not.toBe(0);
      expect(one.output).toMatch('Set BELAY_URL, or unset BELAY_KEY');
    }
    expect(existsSync(join(cwd, '.belay'))).toBe(false);
  });

  it('a program uses the runtime on its folder only if that knows the key', async () => {
    await program('serves').printed(/(Serving)/);
    await program('runs', { BELAY_KEY: inFolder('admin.key') }).printed(WAITS);
    const stranger = program('runs', { BELAY_KEY: 'belay_of_production' });
    expect([await stranger.exited, stranger.output]).toEqual([
      1,
      expect.stringMatching('Set BELAY_URL'),
    ]);
  });
});

it('says what auto needs where there is no key and no script, also for a saved agent', async () => {
  const first = program('serves');
  first.child.stdin.end();
  await first.exited;
  rmSync(join(cwd, 'belay.yaml'));
  for (const start of [() => program('runs'), () => node([CLI, 'run', 'support', 'go'])]) {
    const one = start();
    expect(await one.exited).not.toBe(0);
    expect(one.output).toMatch('needs ANTHROPIC_API_KEY');
  }
});

// Jest takes a process's unhandled rejections for itself.
it("outlives a workflow's lane that fails before it is awaited, or never is", async () => {
  const lanes = node([`${ROOT}e2e/support/lanes-program.mjs`]);
  expect(JSON.parse(await lanes.printed(/Ends: (.*)\n/))).toEqual([
    'caught',
    expect.stringContaining('The lane broke.'),
  ]);
  expect(lanes.output).not.toContain('Warning');
});
