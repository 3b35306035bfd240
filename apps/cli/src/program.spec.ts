import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { belay, scratch, serving, until } from '../test/harness.ts';
import { packageRoot } from './package-root.ts';

const { path, write } = scratch();
const folder = path('data');
const DEV = ['dev', '--port', '0', '--data', folder];
const failure = (status, pattern) => ({ status, out: '', err: expect.stringMatching(pattern) });

/** Runs a command, and gives `use` what it printed once it was ready. */
async function whileRunning(args, use) {
  const command = await serving(...args);
  await use(command.out, command.url, command).finally(command.stop);
}

const statusWith = async (url, key) =>
  (await fetch(`${url}/v1/spend`, { headers: { authorization: `Bearer ${key}` } })).status;

it('makes and prints a key, which BELAY_ADMIN_KEY then replaces', async () => {
  delete process.env.BELAY_ADMIN_KEY;
  let made;
  await whileRunning(DEV, async (text, url) => {
    made = readFileSync(join(folder, 'admin.key'), 'utf8').trim();
    expect([text.includes(made), await statusWith(url, made)]).toEqual([true, 200]);
    expect(text).toContain(`${url}/docs`);
    expect(await belay(...DEV)).toEqual(failure(1, /Another Belay is using/));
    expect(
      await belay(...DEV, '--data', join(folder, 'other'), '--port', new URL(url).port),
    ).toEqual(failure(1, /Choose another port/));
  });
  process.env.BELAY_ADMIN_KEY = 'chosen';
  await whileRunning(DEV, async (text, url) => {
    expect([
      text.includes('chosen'),
      await statusWith(url, made),
      await statusWith(url, 'chosen'),
    ]).toEqual([false, 401, 200]);
  });
});

it('names the file and the field of an agent that cannot run', async () => {
  writeFileSync(join(folder, 'belay.yaml'), 'agents: [a.yaml]');
  writeFileSync(join(folder, 'a.yaml'), 'name: a\nmodels: [missing]');
  expect(await belay(...DEV, '--config', join(folder, 'belay.yaml'))).toEqual(
    failure(1, /a.yaml is not valid:\n {2}models\[0\]/),
  );
});

it('signs the audit trail with the key of a file, and verifies an export by that key alone', async () => {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const [keyFile, exported] = [join(folder, 'audit.pem'), join(folder, 'audit.jsonl')];
  const fresh = [...DEV, '--data', join(folder, 'audited')];
  Object.assign(process.env, { BELAY_AUDIT_KEY_FILE: keyFile, BELAY_ADMIN_KEY: 'chosen' });
  expect(await belay(...fresh)).toEqual(failure(1, /BELAY_AUDIT_KEY_FILE.*openssl genpkey/));
  writeFileSync(keyFile, privateKey.export({ type: 'pkcs8', format: 'pem' }));
  await whileRunning(fresh, async (_text, url) => {
    const headers = { authorization: 'Bearer chosen' };
    await fetch(`${url}/v1/policy`, { method: 'PUT', headers, body: '{"models": ["*"]}' });
    let text = '';
    while (!text.includes('policy.saved'))
      text = await (await fetch(`${url}/v1/audit/export`, { headers })).text();
    writeFileSync(exported, text);
  });
  delete process.env.BELAY_AUDIT_KEY_FILE;

  const verify = (...args) => belay('audit', 'verify', exported, ...args);
  const { out } = await verify(`--key=${publicKey.export({ format: 'jwk' }).x}`);
  const [, end] = /is intact.*--after (\S+)/s.exec(out);
  expect((await verify('--after', end)).out).toMatch(/No --key was given/);
  expect(await verify('--key', 'A'.repeat(43))).toEqual(failure(1, /NOT intact.*not one of those/));
  expect(await verify('--after', `9${end}`)).toEqual(failure(1, /Some were removed/));
});

it('serves all services in one process, on Kafka and MongoDB', async () => {
  Object.assign(process.env, {
    BELAY_KAFKA_BROKERS: process.env.TEST_KAFKA_BROKER,
    BELAY_MONGO_URL: `${process.env.TEST_MONGO_URL}/${randomUUID()}`,
    BELAY_TOPIC_PREFIX: `${randomUUID()}.`,
    BELAY_ADMIN_KEY: 'chosen',
    BELAY_HOST: '127.0.0.1',
    PORT: '0',
  });
  await whileRunning(['serve', 'all'], async (_text, url) => {
    await until(async () => (await fetch(`${url}/readyz`)).ok);
    expect(await statusWith(url, 'chosen')).toBe(200);
  });
});

it('reloads agents and config on the same port, and outlives broken edits', async () => {
  const says = (text, more) => ({
    models: { m: { provider: 'scripted', script: [{ text }] }, ...more },
    agents: ['agents/**/*.yaml'],
  });
  const config = write('live/belay.yaml', says('one'));
  write('live/agents/a.yaml', 'name: a\nmodels: [m]');
  const data = path('live/data');
  await whileRunning(
    ['dev', '--port', 0, '--data', data, '--config', config],
    async (_text, url, dev) => {
      const edit = async (name, content, stream, pattern) => {
        dev[stream] = '';
        write(`live/${name}`, content);
        await until(() => pattern.test(dev[stream]));
      };
      const answerOf = async (agent) =>
        (await belay('run', agent, 'Hi', '--url', url, '--data', data)).out;

      await edit('agents/new/b.yaml', 'name: b\nmodels: [m]', 'out', /Reloaded .*b.yaml/);
      await edit('belay.yaml', says('two'), 'out', /Reloaded .*belay.yaml/);
      expect(await answerOf('b')).toBe('two\n');

      await edit('belay.yaml', 'models: [', 'err', /cannot be read[^]*goes on as it was/);
      await edit('agents/a.yaml', 'name: a\nmodels: [m]\nmaxTurns: 3', 'err', /^/);
      // Only a start finds this fault.
      await edit(
        'belay.yaml',
        says('three', { x: { provider: 'openai', model: 'x' } }),
        'err',
        /Set OPENAI_API_KEY/,
      );
      expect(await answerOf('a')).toBe('two\n');
      expect((await belay('agents', 'show', 'a', '--data', data)).out).toContain('maxTurns: 10');

      await edit('belay.yaml', says('four'), 'out', /Reloaded/);
      await edit('agents/a.yaml', 'name: a\nmodels: [gone]', 'err', /a.yaml is not valid/);
      expect(await answerOf('a')).toBe('four\n');
      expect((await belay('agents', 'show', 'a', '--data', data)).out).toContain('maxTurns: 3');
    },
  );
  expect(existsSync(join(data, 'url'))).toBe(false);
});

it.each([
  ['serve llm-ruoter', /Did you mean "llm-router"/],
  ['rnus', /Did you mean runs/],
  ['runs shwo x', /no command 'shwo'. Use one of: list, show/],
  ['run a b --budget 1,50', /--budget.*such as 0.25/],
  ['run a b --label team', /NAME=VALUE/],
  ['run a b --context []', /--context: Give a JSON object/],
  ['run a', /Give the input/],
  ['dev --port 70000', /from 0 to 65535/],
  ['--tenant t dev', /dev takes no --tenant/],
  ['runs --url localhost:7420', /such as http:/],
])('refuses the usage "%s"', async (line, pattern) => {
  expect(await belay(...line.split(' '))).toEqual(failure(2, pattern));
  const { err } = await belay('--json', ...line.split(' '));
  expect(JSON.parse(err).error).toEqual({ code: 'usage', message: expect.stringMatching(pattern) });
});

it('loads no package but commander for its help', () => {
  const hook = write(
    'hook.mjs',
    `import { registerHooks } from 'node:module';
    registerHooks({ load: (url, context, next) => (console.log(url), next(url, context)) });`,
  );
  const main = join(packageRoot(), 'dist/esm/apps/cli/src/main.js');
  const output = execFileSync(process.execPath, ['--import', hook, main, '--help'], {
    encoding: 'utf8',
  });
  const loaded = [
    ...output.matchAll(/^file:.*\/(node_modules\/[^/]+|(?:apps|libs|examples)\/[^/]+)\//gm),
  ];
  expect(new Set(loaded.map(([, owner]) => owner))).toEqual(
    new Set(['apps/cli', 'node_modules/commander']),
  );
  expect(output).toContain('Usage: belay');
});
