import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { z } from 'zod';
import { defineAgent, defineWorkflow, tool } from '../index.ts';
import { assertReplays, replay, startTestBelay } from './index.ts';

const paid = [];
const refund = tool({
  name: 'refund',
  input: z.object({ amount: z.number() }),
  run: ({ amount }) => (paid.push(amount), 'paid'),
});
const agentWith = (changes) =>
  defineAgent({
    name: 'shop',
    instructions: 'Refund.',
    models: ['any'],
    tools: [refund],
    policy: [{ tool: 'refund', when: 'args.amount > 500', action: 'require_approval' }],
    output: z.object({ ok: z.boolean() }),
    ...changes,
  });

const folder = mkdtempSync(join(tmpdir(), 'belay-replay-'));
const file = join(folder, 'run.json');
beforeAll(async () => {
  const belay = await startTestBelay({
    model: [
      { calls: [{ tool: 'refund', arguments: { amount: 900 } }] },
      'No JSON.',
      '{"ok": true}',
    ],
  });
  const run = await belay.start(agentWith({}), 'Refund me.');
  await belay.approve(run, { amount: 400 });
  await belay.wait(run);
  writeFileSync(file, `\ufeff${JSON.stringify(await belay.exportRun(run))}`);
  await belay.close();
});
afterAll(() => rmSync(folder, { recursive: true }));

it('passes for the same agent, and for a rule that is only reworded, and runs no tool', async () => {
  await assertReplays(file, agentWith({}));
  await assertReplays(file, agentWith({ policy: [{ tool: 'ref*', action: 'require_approval' }] }));
  expect(paid).toEqual([400]);
});

it.each([
  [{ policy: [] }, /waits for approval/, /runs with \{"amount":900\}/],
  [{ policy: [{ tool: 'refund', action: 'deny' }] }, /waits for approval/, /ends as denied/],
  [{ tools: [], policy: [] }, /waits for approval/, /ends as unknown_tool/],
  [{ limits: [{ tool: 'refund', sum: 'args.amount', max: 100 }] }, /refund/, /limit_exceeded/],
  [{ output: z.object({ ok: z.string() }) }, /completes/, /breaks the contract: ok/],
  [
    { output: { schema: z.object({ ok: z.boolean() }), repairAttempts: 0 } },
    /asks a model/,
    /contract_violated/,
  ],
])('shows where it first differs under %j', async (changes, recorded, replayed) => {
  expect((await replay(file, agentWith(changes))).difference).toMatchObject({
    recorded: expect.stringMatching(recorded),
    replayed: expect.stringMatching(replayed),
  });
  await expect(assertReplays(file, agentWith(changes))).rejects.toThrow(/differs at step \d/);
});

it('fails on a changed prompt, unless told not to', async () => {
  const agent = agentWith({ instructions: 'Refuse.' });
  expect((await replay(file, agent)).promptChanges).toEqual([
    { path: 'instructions', from: 'Refund.', to: 'Refuse.' },
  ]);
  await expect(assertReplays(file, agent)).rejects.toThrow(/changed in instructions/);
  await assertReplays(file, agent, { ignorePrompt: true });
});

it('says what is wrong with something that is no export', async () => {
  writeFileSync(join(folder, 'bad.json'), '{');
  await expect(replay(join(folder, 'bad.json'), agentWith({}))).rejects.toThrow(/runs export/);
  await expect(replay({ v: 1 }, agentWith({}))).rejects.toThrow(/journal/);
});

it.each([
  ['faster', 300, 0],
  ['slower', 0, 300],
])("takes a workflow's recorded breaks on a %s machine", async (_how, msThen, msNow) => {
  const workflow = defineWorkflow({ name: 'copies' }, (flow) =>
    flow.map([1, 2, 3], (item) => ({ item })),
  );
  let [now, msInAStep] = [performance.now(), msThen];
  const belay = await startTestBelay({ model: [] });
  const clock = jest.spyOn(performance, 'now').mockImplementation(() => (now += msInAStep));
  try {
    const run = await belay.start(workflow, 'Go.');
    await belay.wait(run);
    const exported = await belay.exportRun(run);
    expect(JSON.stringify(exported).includes('"key":"break ')).toBe(msThen > 0);
    msInAStep = msNow;
    expect((await replay(exported, workflow)).difference).toBeNull();
  } finally {
    clock.mockRestore();
    await belay.close();
  }
});
