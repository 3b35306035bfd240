import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Config } from '@belay/config';
import { Belay } from '@belay/sdk';
import { childrenOf, CLI, isRunning, launch, ROOT } from './support/processes.ts';
import { until } from './support/waiting.ts';

const EXAMPLE = `${ROOT}examples/refund-agent`;
const folder = mkdtempSync(join(tmpdir(), 'belay-commands-'));
afterAll(() => rmSync(folder, { recursive: true }));

function start(env) {
  const data = mkdtempSync(join(folder, 'data-'));
  const unset = { OPENAI_API_KEY: '', ANTHROPIC_API_KEY: '', BELAY_ADMIN_KEY: '' };
  return {
    data,
    program: launch([`${EXAMPLE}/dist/start.js`, '--port', 0, '--data', data], {
      env: { ...unset, ...env },
    }),
  };
}

it('npm run demo tells the story', async () => {
  const demo = launch([CLI, 'demo'], {
    env: { NO_COLOR: '1', FORCE_COLOR: undefined },
  });
  expect(await demo.exited).toBe(0);
  for (const line of [
    'primary skipped > fallback',
    '3 requests to the primary and 6 to the fallback',
    'It fences its JSON: completed, paid €25 once, after 3 model calls',
    'It omits a field: completed, paid €25 once, after 4 model calls',
    'failed with contract_violated, paid €25 once',
    'The operator rejects: completed, paid nothing',
    'changes it to €400: completed, paid €400 once',
    'Nobody answers: completed, paid nothing',
    'the run is still waiting',
    'failed with budget_exceeded, paid nothing, after 0 model calls',
    'one trace over 5 services',
  ]) {
    expect(demo.output).toContain(line);
  }
});

it('npm start serves the example on the scripted provider', async () => {
  const { data, program } = start();
  const url = await program.printed(/ready on (\S+)/);
  const belay = new Belay({ url, key: readFileSync(join(data, 'admin.key'), 'utf8') });
  const { id } = await belay.start({ agent: 'refund-agent', input: 'Please refund order A-4000.' });
  const approval = await until(async () => (await belay.approvals({ status: 'pending' })).items[0]);
  await belay.decide(approval.id, { decision: 'approve' });
  expect((await belay.wait(id)).output).toMatchObject({ refunded: true });
  expect(await program.stop('SIGINT')).toBe(0);
});

// No run is started, so nothing is sent to the vendor.
it.each(['openai', 'anthropic'])('npm start picks %s by its key', async (provider) => {
  const { program } = start({ [`${provider.toUpperCase()}_API_KEY`]: 'not-a-real-key' });
  const config = Config.load(await program.printed(/Config +(.+)\n[^]*A worker serves/));
  expect([...config.models.values()]).toMatchObject([{ provider }, { provider }]);
  expect(await program.stop()).toBe(0);
});

it('belay dev refuses a missing config in one line', async () => {
  const program = launch([CLI, 'dev', '--data', folder, '--config', 'nowhere.yaml']);
  expect([await program.exited, program.output]).toEqual([
    1,
    expect.stringMatching(/^nowhere.yaml cannot be read.*\n$/),
  ]);
});

it('npm start leaves no runtime behind after SIGKILL', async () => {
  const { program } = start();
  await program.printed(/ready on (\S+)/);
  const [runtime] = childrenOf(program);
  await program.stop('SIGKILL');
  await until(() => !isRunning(runtime));
});

it('belay dev names the variable of a key that is missing', async () => {
  const config = join(folder, 'keyless.yaml');
  writeFileSync(config, 'models: { m: { provider: openai, model: x, apiKeyEnv: NO_SUCH_KEY } }');
  const program = launch([CLI, 'dev', '--port', 0, '--data', folder, '--config', config]);
  expect([await program.exited, program.output]).toEqual([
    1,
    expect.stringMatching(/models\.m\.apiKeyEnv: .*Set NO_SUCH_KEY/),
  ]);
});

it('says what to install when a server cannot be started', async () => {
  const script = `
    import { startKafkaProcess } from '${ROOT}tools/servers/dist/kafka.js';
    import { startMongoProcess } from '${ROOT}tools/servers/dist/mongo.js';
    for (const start of [startKafkaProcess, startMongoProcess]) await start('.').catch((error) => console.log(error.message));`;
  const program = launch(['--input-type=module', '-e', script], {
    env: { PATH: folder, BELAY_CACHE: folder },
  });
  await program.exited;
  expect(program.output).toMatch(/Install Java 17[^]*Install micromamba/);
});

it('says what to install when Node is too old and cannot be fetched', async () => {
  const script = `
    Object.defineProperty(process.versions, 'node', { value: '20.20.0' });
    process.argv = ['node', 'launch.mjs', 'demo'];
    await import('${ROOT}tools/launcher/launch.mjs');`;
  const program = launch(['--input-type=module', '-e', script], {
    env: { PATH: folder, BELAY_CACHE: folder },
  });
  expect(await program.exited).toBe(1);
  expect(program.output).toMatch(/this is Node 20.20.0. Install Node 24 .* or install micromamba/);
});

it('npm run worker serves the example beside a runtime that runs by itself', async () => {
  const data = mkdtempSync(join(folder, 'data-'));
  const env = { BELAY_ADMIN_KEY: '' };
  const early = launch([`${EXAMPLE}/dist/worker.js`, '--data', data], { env });
  expect([await early.exited, early.output]).toEqual([1, expect.stringMatching(/Start Belay/)]);

  const config = `${EXAMPLE}/belay.yaml`;
  const runtime = launch([CLI, 'dev', '--port', 0, '--data', data, '--config', config], { env });
  const url = await runtime.printed(/ready on (\S+)/);
  const flags = ['--port', new URL(url).port, '--data', data];
  const worker = launch([`${EXAMPLE}/dist/worker.js`, ...flags], { env });
  const belay = new Belay({ url, key: readFileSync(join(data, 'admin.key'), 'utf8') });
  const { id } = await belay.start({ agent: 'refund-agent', input: 'Please refund order A-25.' });
  expect((await belay.wait(id)).output).toMatchObject({ refunded: true });
  expect([await worker.stop(), await runtime.stop()]).toEqual([0, 0]);
});

it('logs nothing of what a run holds, at any level', async () => {
  const { data, program } = start({ BELAY_LOG_LEVEL: 'trace' });
  const url = await program.printed(/ready on (\S+)/);
  const belay = new Belay({ url, key: readFileSync(join(data, 'admin.key'), 'utf8') });
  const input = 'Please refund order A-25. Write to jane@example.com.';
  const request = { agent: 'refund-agent', input, context: { input } };
  expect((await belay.wait((await belay.start(request)).id)).status).toBe('completed');
  await expect(belay.start({ ...request, labels: input })).rejects.toThrow('labels');
  await program.stop();
  expect(program.output).not.toContain('jane@');
});
