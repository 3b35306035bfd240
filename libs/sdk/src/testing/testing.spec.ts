import { Server } from 'node:net';
import { jest } from '@jest/globals';
import { z } from 'zod';
import { defineAgent, defineWorkflow, tool } from '../index.ts';
import { startTestBelay } from './index.ts';

const pay = (amount) => ({ calls: [{ tool: 'refund', arguments: { amount } }] });

let belay;
afterEach(() => belay.close());

async function start(model, { run = () => 'paid', ...more } = {}) {
  const paid = [];
  const refund = tool({
    name: 'refund',
    input: z.object({ amount: z.number() }),
    run: ({ amount }) => (paid.push(amount), run()),
    ...more,
  });
  const agent = defineAgent({
    name: 'refunds',
    models: ['anthropic/claude-sonnet-4-6', 'backup'],
    tools: [refund],
    policy: [{ tool: 'refund', when: 'args.amount > 500', action: 'require_approval' }],
    budget: { usd: '1' },
  });
  belay = await startTestBelay({ model });
  return { agent, paid };
}

it('plays any model from a script, and opens no port', async () => {
  const listen = jest.spyOn(Server.prototype, 'listen');
  const { agent, paid } = await start([
    { error: 503 },
    pay(5),
    ({ messages }) => ({ json: messages.at(-1) }),
  ]);
  const { output, steps } = await belay.run(agent, 'go');
  expect([output, paid, listen.mock.calls]).toEqual(['{"role":"tool","text":"paid"}', [5], []]);
  expect(steps.map(({ model }) => model)).toEqual(['backup', 'anthropic/claude-sonnet-4-6']);
  expect(belay.model.requests[0]).toMatchObject({ tools: ['refund'], messages: [{ text: 'go' }] });
  await expect(belay.run(agent, 'again')).rejects.toThrow('no reply left for request 4');
  belay.model.script([{ txet: 'a slip' }]);
  await expect(belay.run(agent, 'again')).rejects.toThrow('Did you mean "text"');
});

it('approves, modifies and rejects, and says when nothing was asked', async () => {
  const { agent, paid } = await start([pay(600), pay(700), pay(800), 'Done.']);
  const run = await belay.start(agent, 'go');
  await belay.approve(run);
  await belay.approve(run, { amount: 1 });
  await belay.reject(run, 'Enough.');
  await expect(belay.approve(run)).rejects.toThrow('the run has ended');
  expect([paid, belay.model.requests.at(-1).messages.at(-1).text]).toEqual([
    [600, 1],
    expect.stringContaining('Enough.'),
  ]);
});

it('moves the clock past an expiry, and through a slow answer without losing it', async () => {
  const asked = Promise.withResolvers();
  const { agent, paid } = await start([
    pay(600),
    () => (asked.resolve(), { text: 'Sorry.', delaySeconds: 100 }),
  ]);
  const run = await belay.start(agent, 'go');
  const { expiresAt } = await belay.pendingApproval(run);
  await belay.clock.advance(1800);
  expect(belay.clock.now() >= new Date(expiresAt)).toBe(true);
  await asked.promise;
  await belay.clock.advance(100);
  const { output, toolCalls } = await belay.result(run);
  expect([output, toolCalls[0].error.code, paid, belay.model.requests.length]).toEqual([
    'Sorry.',
    'approval_expired',
    [],
    2,
  ]);
});

it('keeps a waiting approval through a crash', async () => {
  const { agent, paid } = await start([pay(600), 'Done.']);
  const asked = Promise.withResolvers();
  const result = belay.run(agent, 'go', { id: 'one', onApproval: () => asked.resolve() });
  await asked.promise;
  await belay.crash();
  await belay.approve('one');
  expect([(await result).output, paid]).toEqual(['Done.', [600]]);
});

it.each([
  [false, 'outcome_unknown', [5]],
  [true, undefined, [5, 5]],
])(
  'loses the result of a running tool in a crash (idempotent: %s)',
  async (idempotent, kind, effects) => {
    const [running, crashed] = [Promise.withResolvers(), Promise.withResolvers()];
    const { agent, paid } = await start([pay(5), 'Done.'], {
      idempotent,
      run: () => (running.resolve(), crashed.promise),
    });
    const run = await belay.start(agent, 'go');
    await running.promise;
    await belay.crash();
    crashed.resolve('late');
    const approval = await belay.pendingApproval(run).catch(() => undefined);
    if (approval) await belay.decide(approval.id, { decision: 'succeeded', result: 'paid' });
    expect([(await belay.result(run)).output, approval?.kind, paid]).toEqual([
      'Done.',
      kind,
      effects,
    ]);
  },
);

it('says a reply again that a crash cut off, and no other', async () => {
  const asked = Promise.withResolvers();
  const { agent } = await start([
    'First.',
    () => (asked.resolve(), { text: 'Second.', delaySeconds: 1 }),
    'Third.',
  ]);
  await belay.run(agent, 'same');
  const run = await belay.start(agent, 'other');
  await asked.promise;
  await belay.crash();
  const { output, usage } = await belay.result(run);
  expect([output, usage.estimatedUsd > 0, (await belay.run(agent, 'same')).output]).toEqual([
    'Second.',
    true,
    'Third.',
  ]);
});

it("approves a child's call through its parent", async () => {
  const { agent, paid } = await start([
    { calls: [{ tool: 'refunds', arguments: { input: 'go' } }] },
    pay(900),
    'Paid.',
    'Done.',
  ]);
  const run = await belay.start(
    defineAgent({ name: 'lead', models: ['m'], delegates: [agent] }),
    'go',
  );
  await belay.approve(run);
  expect([(await belay.result(run)).output, paid]).toEqual(['Done.', [900]]);
});

it('replays an async workflow after a crash', async () => {
  belay = await startTestBelay();
  let begun = 0;
  const flow = defineWorkflow({ name: 'counting', tools: [] }, async (own) => {
    const mine = ++begun;
    await own.event('go');
    return mine;
  });
  const run = await belay.start(flow, null);
  for await (const { type } of belay.stream(run)) if (type === 'wait.began') break;
  await belay.crash();
  await belay.sendEvent(run, 'go', true);
  expect((await belay.result(run)).output).toBe(2);
});
