import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Belay } from '@belay/sdk';
import { freePort } from '@belay/servers';
import { EVERYTHING } from './support/mcp-server.ts';
import { childrenOf, CLI, isRunning, launch, OFFLINE } from './support/processes.ts';
import { until } from './support/waiting.ts';

// The protocol's reference server, over both transports.

const cwd = mkdtempSync(join(tmpdir(), 'belay-mcp-'));
const env = {
  ...OFFLINE,
  BELAY_ADMIN_KEY: 'mcp-admin-key',
  HANDED_ON: 'a secret',
  TOWN: 'Little Snoring',
  SHOP_URL: 'postgres://shop:hunter2hunter2@db/shop',
};
let belay, dev, overHttp, port;

async function startHttp() {
  overHttp = launch([EVERYTHING, 'streamableHttp'], { env: { PORT: port } });
  await overHttp.printed(/(listening)/);
}

async function cli(...args) {
  const program = launch([CLI, ...args], { cwd, env });
  return [await program.exited, program.output];
}

async function call(tool, args = {}) {
  const mcp = [tool.split('.')[0]];
  await belay.saveAgent({ name: 'one-call', mcp, steps: [{ tool, arguments: args }] });
  return (await belay.run('one-call', '')).output;
}

beforeAll(async () => {
  port = await freePort();
  await startHttp();
  const mcpServers = {
    local: {
      type: 'stdio',
      command: process.execPath,
      args: [EVERYTHING, '${NO_SUCH_MODE:-stdio}'],
      env: {
        PLAIN: 'text',
        API_TOKEN: { env: 'HANDED_ON' },
        PLACE: 'in ${TOWN}',
        DB: '${SHOP_URL}',
      },
    },
    remote: {
      // The server says that it only reads.
      repeatable: ['trigger-long-running-operation'],
      url: `http://127.0.0.1:${port}/mcp`,
      timeoutSeconds: 5,
    },
    telling: {
      command: process.execPath,
      args: ['-e', 'console.error(process.argv.slice(1).join())', '${TOWN}', '${SHOP_URL}'],
    },
    unset: { type: 'http', url: '${NO_SUCH_ORIGIN}/mcp' },
    broken: { command: process.execPath, args: ['-e', 'console.error("No licence.")'] },
  };
  writeFileSync(join(cwd, 'belay.yaml'), JSON.stringify({ mcpServers }));
  dev = launch([CLI, 'dev', '--port', 0], { cwd, env });
  belay = new Belay({ url: await dev.printed(/ready on (\S+)/), key: env.BELAY_ADMIN_KEY });
});

afterAll(async () => {
  await Promise.all([dev.stop(), overHttp.stop()]);
  rmSync(cwd, { recursive: true });
});

it.each(['local', 'remote'])('gives text and structured results from the %s one', async (name) => {
  expect(await call(`${name}.echo`, { message: 'héllo' })).toBe('Echo: héllo');
  expect(await call(`${name}.get-structured-content`, { location: 'Chicago' })).toMatchObject({
    temperature: expect.any(Number),
  });
  const { tools } = (await belay.mcpServers()).items.find((server) => server.name === name);
  expect([tools.length > 10, tools.filter(({ status }) => status !== 'active')]).toEqual([
    true,
    [],
  ]);
});

it('gives a process the variables that are named for it, and no others', async () => {
  const seen = JSON.parse(await call('local.get-env'));
  expect(seen).toMatchObject({
    PLAIN: 'text',
    API_TOKEN: '[secret]',
    PLACE: 'in Little Snoring',
    DB: '[secret]',
  });
  expect(seen).not.toHaveProperty('BELAY_ADMIN_KEY');
});

it('names a variable that is missing, and shows no value in a failure', async () => {
  const output = await until(async () => {
    const [, shown] = await cli('mcp', '--json');
    return shown.includes('NO_SUCH_ORIGIN') && shown.includes('[secret]') && shown;
  });
  expect(output).toContain('Set NO_SUCH_ORIGIN');
  expect(output).toContain('${TOWN},[secret]');
  expect(output + dev.output).not.toMatch(/Snoring|hunter2/);
});

it('goes on after each has been killed', async () => {
  const child = childrenOf(dev).find(({ command }) => command.includes(EVERYTHING));
  process.kill(child.pid, 'SIGKILL');
  await overHttp.stop('SIGKILL');
  await until(() => !isRunning(child));
  await startHttp();
  for (const name of ['local', 'remote'])
    expect(await call(`${name}.echo`, { message: 'again' })).toBe('Echo: again');
});

it('leaves a call that outlasts its time to an operator', async () => {
  const tool = 'remote.trigger-long-running-operation';
  const steps = [{ tool, arguments: { duration: 30, steps: 1 } }];
  await belay.saveAgent({ name: 'slow', mcp: ['remote'], steps });
  const run = await belay.start('slow', '');
  await until(async () => (await belay.get(run)).waitingFor[0]?.kind === 'outcome_unknown');
  const asked = await until(async () => (await belay.approvals({ runId: run.id })).items[0]);
  expect(asked.reason).toMatch(/timed out/);
});

it('starts no run on a server that has never answered, and the CLI says why', async () => {
  await expect(call('broken.any')).rejects.toThrow(/broken has yet to list its tools/);
  expect(await cli('mcp')).toEqual([
    0,
    expect.stringMatching(/local.echo +active[^]*broken +down.*No licence/),
  ]);
  const [, shown] = await cli('mcp', 'show', 'local.echo');
  const [, digest] = /digest: (\w+)/.exec(shown);
  expect(await cli('mcp', 'accept', 'local.echo', digest)).toEqual([
    0,
    expect.stringContaining('Accepted'),
  ]);
  expect(await cli('mcp', 'show', 'local.eco')).toEqual([
    5,
    expect.stringContaining('"local.echo"'),
  ]);
});

it('leaves no process behind when it is killed', async () => {
  const child = childrenOf(dev).find(({ command }) => command.includes(EVERYTHING));
  expect(isRunning(child)).toBe(true);
  await dev.stop('SIGKILL');
  await until(() => !isRunning(child));
});
