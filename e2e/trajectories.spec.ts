import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Belay, defineAgent, tool } from '@belay/sdk';
import { z } from 'zod';
import { CLI, launch, OFFLINE } from './support/processes.ts';
import { request } from './support/tenant.ts';

// With `traces.content` off, which the other suites have on.

const cwd = mkdtempSync(join(tmpdir(), 'belay-trajectories-'));
const key = 'trajectories-admin-key';
let belay, dev, url, run;

beforeAll(async () => {
  const script = [
    { when: 'paid', text: 'Done.' },
    { calls: [{ tool: 'pay', arguments: { amount: 5 } }] },
  ];
  writeFileSync(
    join(cwd, 'belay.yaml'),
    JSON.stringify({ models: { m: { provider: 'scripted', script } } }),
  );
  dev = launch([CLI, 'dev', '--port', 0], { cwd, env: { ...OFFLINE, BELAY_ADMIN_KEY: key } });
  url = await dev.printed(/ready on (\S+)/);
  belay = new Belay({ url, key });
  const pay = tool({ name: 'pay', input: z.object({ amount: z.number() }), run: () => 'paid' });
  const agent = defineAgent({
    name: 'payer',
    models: ['m'],
    instructions: 'Be quick.',
    tools: [pay],
  });
  await belay.serve(agent);
  ({ run } = await belay.run(agent, 'Pay it.'));
});

afterAll(async () => {
  await belay.close();
  await dev.stop();
  rmSync(cwd, { recursive: true });
});

it('holds the conversation', async () => {
  const { steps, notes } = await belay.trace(run, { format: 'atif' });
  expect(notes).toBeUndefined();
  expect(steps).toMatchObject([
    { source: 'system', message: 'Be quick.' },
    { source: 'user', message: 'Pay it.' },
    {
      model_name: 'm',
      tool_calls: [{ function_name: 'pay', arguments: { amount: 5 } }],
      observation: { results: [{ content: 'paid', extra: { outcome: 'succeeded' } }] },
    },
    { source: 'agent', message: 'Done.' },
  ]);
});

it("keeps the instructions from a caller, and all of it from another agent's key", async () => {
  const readAs = async (name, fields) => {
    const { body } = await request(url, key, 'POST', '/v1/keys', { name, ...fields });
    return request(url, body.key, 'GET', `/v1/runs/${run.id}/trajectory`);
  };
  const { body } = await readAs('desk', { roles: ['caller'] });
  expect(body.steps.map(({ message }) => message)).toEqual(['Pay it.', '', 'Done.']);
  await belay.saveAgent({ name: 'other', models: ['m'] });
  expect((await readAs('stranger', { roles: ['viewer'], agents: ['other'] })).status).toBe(404);
});
