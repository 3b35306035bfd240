import { readFileSync, writeFileSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { chatExample, chatExampleAlone } from './cases/chat-example.ts';
import { acrossKills } from './cases/index.ts';
import { story } from './cases/story.ts';
import { inBrowser } from './console/browser.ts';
import { CLI, launch } from './support/processes.ts';
import { hangs, says } from './support/provider.ts';
import { sideBySide } from './support/side-by-side.ts';
import { useStack } from './support/stack.ts';
import { inFullSuite } from './support/suite.ts';
import { sleep, until } from './support/waiting.ts';

// `belay dev` as a process of its own, which can be killed.
const test = useStack(async (stack) => {
  let program;
  stack.boot = async () => {
    const port = stack.url ? new URL(stack.url).port : 0;
    program = launch(
      [CLI, 'dev', '--port', port, '--data', stack.folder, '--config', stack.config],
      { env: { OLLAMA_HOST: `${stack.provider.origin}/ollama`, BELAY_LOG_LEVEL: 'info' } },
    );
    stack.url = await program.printed(/ready on (\S+)/);
  };
  stack.printed = (pattern) => program.printed(pattern);
  stack.stop = (signal) => program.stop(signal);
  stack.crash = () => stack.stop('SIGKILL').then(stack.boot);
  await stack.boot();
});

sideBySide(test, inFullSuite(story));
acrossKills(test);
describe('the chat example', () => {
  const browsing = inBrowser(test);
  chatExample(browsing);
  chatExampleAlone(browsing);
});

describe('the log', () => {
  test("is JSON, with a run's ids and none of its content", async (t, stack) => {
    const run = await t.run(await t.agent('echo'), { input: 'a secret' });
    const line = await stack.printed(new RegExp(`^(.*${run.id}.*)\\n`, 'm'));
    expect(JSON.parse(line)).toMatchObject({ tenant: t.id, runId: run.id, traceId: run.traceId });
    expect(line).not.toMatch('secret');
  });
});

describe('a run that a later build has written to', () => {
  test.alone(
    'is parked and shown while others go on, and ends once it can be read',
    async (t, stack) => {
      async function giveFormat(from, to) {
        await stack.stop();
        const file = new DatabaseSync(`${stack.folder}/belay.db`);
        file
          .prepare('UPDATE runs SET body = replace(body, ?, ?) WHERE id = ? AND version = 2')
          .run(`{"v":${from},"at"`, `{"v":${to},"at"`, run.id);
        file.close();
        await stack.boot();
      }
      async function parked(...args) {
        const program = launch([CLI, 'parked', ...args, '--json', '--url', stack.url]);
        await program.exited;
        return JSON.parse(/^.*"items".*$/m.exec(program.output)[0]).items;
      }
      const { run } = await t.refundRun(5);
      const call = await t.claimOne();
      await giveFormat(2, 99);
      await t.settle(call, { result: 'paid' });

      const [record] = await until(async () => (await parked()).length > 0 && parked());
      expect(record).toMatchObject({ tenant: t.id, kind: 'runs', recordId: run.id });
      expect(record.reason).toContain('format 99');
      expect((await t.api('GET', `/v1/runs/${run.id}`)).body.detail).toContain('is parked');
      expect((await t.run(await t.agent('echo'))).status).toBe('completed');

      await giveFormat(99, 2);
      await parked('retry', '--all');
      expect((await t.end(run)).output).toBe('done');
      await until(async () => (await parked()).length === 0);
    },
  );
});

describe('during a model call', () => {
  test.alone('SIGKILL costs the hold, and the run goes on at the next model', async (t, stack) => {
    const [first, second] = [t.model(hangs), t.model(says('hello'))];
    const run = await t.start(await t.agent([first, second]));
    await until(() => first.requests.length > 0);
    await stack.crash();
    const { output, usage } = await t.end(run);
    expect([output, first.requests.length, Number(usage.estimatedUsd) > 0]).toEqual([
      'hello',
      1,
      true,
    ]);
    await t.spend({}, ([item]) => item?.costUsd === usage.costUsd);
  });

  test.alone('SIGKILL is charged to the model that was being asked', async (t, stack) => {
    const [free, priced] = [t.model(() => ({ status: 503 }), 'free'), t.model(hangs)];
    const run = await t.start(await t.agent([free, priced, t.model(says('hello'))]));
    await until(() => priced.requests.length > 0);
    await stack.crash();
    const { output, usage } = await t.end(run);
    expect([output, priced.requests.length]).toEqual(['hello', 1]);
    // Its 100 output tokens alone come to ten cents.
    expect(Number(usage.estimatedUsd)).toBeGreaterThan(0.1);
  });

  test.alone('SIGTERM waits for the answer, so the call is not repeated', async (t, stack) => {
    let stopped;
    const model = t.model(async () => {
      stopped = stack.stop();
      await sleep(1000);
      return { text: 'hello' };
    });
    const run = await t.start(await t.agent(model));
    await until(() => model.requests.length > 0);
    expect(await stopped).toBe(0);
    await stack.boot();
    expect([(await t.end(run)).usage.costUsd, model.requests.length]).toEqual(['0.02', 1]);
  });
});

describe('after the config has changed', () => {
  test.alone('a chain loses a removed model, and a vendor needs no entry', async (t, stack) => {
    const [local, removed] = [t.model(says('local'), 'ollama'), t.model(says('removed'), 'odd')];
    const agent = await t.agent([removed, local]);
    const config = JSON.parse(readFileSync(stack.config, 'utf8'));
    const providers = { ...config.providers, odd: undefined, ollama: undefined };
    writeFileSync(stack.config, JSON.stringify({ ...config, providers }));
    await stack.crash();
    expect(await t.run(agent)).toMatchObject({ output: 'local', usage: { costUsd: '0.00' } });
  });
});
