import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Config } from '@belay/config';
import { CLI, launch, OFFLINE, ROOT } from './support/processes.ts';
import { callsThenDone, startProvider } from './support/provider.ts';

const TUTORIAL = `${ROOT}examples/tutorial/`;
const FIRST = `${TUTORIAL}01-first-agent.ts`;
const SAYS = {
  '01': /^Your refund is on its way. \(\$0.\d+\)\n$/,
  '02': /^billing now\nbudget_exceeded after 0 steps\n$/,
  '03': /^A rope .* mind.\n\d+ tokens\n$/,
  '04': /^Hello, Ana.\nYou are Ana.\nThe thread has cost \$0.\d+.\n$/,
  '05': /^\[ 'oat milk' ]\nPorridge\n$/,
  '06': /pass 1\n.*fail 0/,
  '07': /^The next tick is at \S+T0[78]:00:00.000Z.\nA rope .* mind.\n$/,
};

const folder = mkdtempSync(join(tmpdir(), 'belay-tutorial-'));
afterAll(() => rmSync(folder, { recursive: true }));

function start(args, env) {
  const cwd = mkdtempSync(join(folder, 'step-'));
  copyFileSync(`${TUTORIAL}belay.yaml`, join(cwd, 'belay.yaml'));
  return launch(args, { cwd, env: { ...OFFLINE, ...env } });
}

async function outputOf(file, env) {
  const program = start([file], env);
  const code = await program.exited;
  return code === 0 ? program.output : `It exited with ${code}: ${program.output}`;
}

it.each(readdirSync(TUTORIAL).filter((name) => /^\d\d-/.test(name)))(
  '%s runs offline',
  async (step) => {
    expect(await outputOf(TUTORIAL + step)).toMatch(SAYS[step.slice(0, 2)]);
  },
);

it("runs the README's second example offline", async () => {
  const example = launch([`${ROOT}tools/launcher/example.mjs`, 'outside'], { env: OFFLINE });
  expect([await example.exited, example.output]).toEqual([
    0,
    'refund {"amount":4000} waits for a person, who allows 400.\nWe could refund 400 euros.\n',
  ]);
});

it('has a first agent of 20 lines at most', () => {
  expect(readFileSync(FIRST, 'utf8').trimEnd().split('\n').length).toBeLessThanOrEqual(20);
});

it('takes the model that the environment names', async () => {
  const provider = await startProvider();
  const model = provider.take(callsThenDone(['refund', { amount: 900 }]), 'ollama', 'small');
  const output = await outputOf(FIRST, {
    BELAY_MODEL: 'ollama/small',
    OLLAMA_HOST: `${provider.origin}/ollama`,
  });
  provider.stop();
  expect([output, model.requests[1].results]).toEqual(['done ($0.00)\n', ['Refunded 900 euros.']]);
});

it.each([`${TUTORIAL}belay.yaml`, `${ROOT}apps/cli/assets/project/belay.yaml`])(
  '%s gives local servers the price that a cap needs',
  (file) => {
    const config = Config.load(file);
    for (const provider of ['llamacpp', 'lmstudio', 'vllm'])
      expect(config.model(`${provider}/any`).price).toMatchObject({
        inputPerMillion: '0',
        outputPerMillion: '0',
      });
  },
);

it('runs unchanged on a server elsewhere', async () => {
  const server = start([CLI, 'dev', '--port', 0], { BELAY_ADMIN_KEY: 'chosen' });
  const BELAY_URL = await server.printed(/ready on (\S+)/);
  const output = await outputOf(FIRST, { BELAY_URL, BELAY_KEY: 'chosen' });
  const { status } = await fetch(`${BELAY_URL}/v1/agents/support`, {
    headers: { authorization: 'Bearer chosen' },
  });
  await server.stop();
  expect([output, status]).toEqual([expect.stringMatching(SAYS['01']), 200]);
});
