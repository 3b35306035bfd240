import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { belayProgram } from './program.ts';

const folder = mkdtempSync(join(tmpdir(), 'belay-cli-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => jest.restoreAllMocks());

const belay = (...args) => belayProgram().parseAsync(args, { from: 'user' });
const dev = (...args) => belay('dev', '--port', '0', '--data', folder, ...args);

/** Runs a command, and gives `use` what it printed once it was ready. */
async function whileRunning(command, use) {
  const printed = new Promise((resolve) => jest.spyOn(console, 'log').mockImplementation(resolve));
  const running = command();
  const text = await Promise.race([printed, running]);
  await use(text, /http:\S+/.exec(text)[0]).finally(() => process.emit('SIGTERM'));
  await running;
}

const statusWith = async (url, key) =>
  (await fetch(`${url}/v1/spend`, { headers: { authorization: `Bearer ${key}` } })).status;

it('makes and prints a key, which BELAY_ADMIN_KEY then replaces', async () => {
  delete process.env.BELAY_ADMIN_KEY;
  let made;
  await whileRunning(dev, async (text, url) => {
    made = readFileSync(join(folder, 'admin.key'), 'utf8').trim();
    expect([text.includes(made), await statusWith(url, made)]).toEqual([true, 200]);
    await expect(dev()).rejects.toThrow(/Another Belay is using/);
    await expect(dev('--data', join(folder, 'other'), '--port', new URL(url).port)).rejects.toThrow(
      /Choose another port/,
    );
  });
  process.env.BELAY_ADMIN_KEY = 'chosen';
  await whileRunning(dev, async (text, url) => {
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
  await expect(dev('--config', join(folder, 'belay.yaml'))).rejects.toThrow(
    /a.yaml is not valid:\n {2}models\[0\]/,
  );
});

it('signs the audit trail with the key of a file, and verifies an export by that key alone', async () => {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const [keyFile, exported] = [join(folder, 'audit.pem'), join(folder, 'audit.jsonl')];
  const fresh = () => dev('--data', join(folder, 'audited'));
  Object.assign(process.env, { BELAY_AUDIT_KEY_FILE: keyFile, BELAY_ADMIN_KEY: 'chosen' });
  await expect(fresh()).rejects.toThrow(/BELAY_AUDIT_KEY_FILE.*openssl genpkey/);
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
  await verify(`--key=${publicKey.export({ format: 'jwk' }).x}`);
  const [, end] = /is intact.*--after (\S+)/s.exec(console.log.mock.lastCall[0]);
  await verify('--after', end);
  expect(console.log.mock.lastCall[0]).toMatch(/No --key was given/);
  await expect(verify('--key', 'A'.repeat(43))).rejects.toThrow(/NOT intact.*not one of those/);
  await expect(verify('--after', `9${end}`)).rejects.toThrow(/Some were removed/);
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
  await whileRunning(
    () => belay('serve', 'all'),
    async (_text, url) =>
      expect([(await fetch(`${url}/readyz`)).status, await statusWith(url, 'chosen')]).toEqual([
        200, 200,
      ]),
  );
});

it('suggests the service that was meant', async () => {
  await expect(belay('serve', 'llm-ruoter')).rejects.toThrow(/Did you mean "llm-router"/);
});
