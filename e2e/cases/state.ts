import { callsThenDone, says } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { sleep } from '../support/waiting.ts';

const systemOf = ({ messages }) => messages[0].content;

export function state(test) {
  describe('state', () => {
    test('travels with claim and settle, one call at a time, and stays with the thread', async (t) => {
      const model = t.model(callsThenDone(...[900, 2, 3].map((amount) => ['refund', { amount }])));
      const definition = { tools: [REFUND], policy: [OVER_500], thread: { history: false } };
      const agent = await t.agent(model, {
        ...definition,
        state: { name: 'till', initial: { paid: [] } },
      });
      const run = await t.start(agent, { threadId: 'a' });
      const [approval] = await t.pending(run);
      await sleep(300);
      expect(await t.claim()).toEqual([]);
      await t.decide(approval, { decision: 'approve' });
      for (const isRefused of [false, true, false]) {
        const [call, ...others] = await t.claim({ waitSeconds: 90 });
        expect(others).toEqual([]);
        const state = { paid: [...call.state.paid, call.arguments.amount] };
        await t.settle(call, isRefused ? { error: { message: 'No.' } } : { result: 'ok', state });
      }
      expect((await t.end(run)).state).toEqual({ paid: [900, 3] });
      expect((await t.api('GET', '/v1/threads/a')).body.states).toEqual({
        till: { paid: [900, 3] },
      });

      const grown = await t.agent('echo', {
        state: { name: 'till', initial: { paid: [], note: '' } },
      });
      const other = await t.agent('echo', { state: { initial: { paid: 0 } } });
      expect([
        (await t.run(grown, { threadId: 'a' })).state,
        (await t.run(other, { threadId: 'a' })).state,
        (await t.run(grown, { state: { note: 'given' } })).state,
      ]).toEqual([{ paid: [900, 3], note: '' }, { paid: 0 }, { paid: [], note: 'given' }]);
    });
  });

  describe('context blocks', () => {
    const contextBlocks = [
      { name: 'rules', text: 'Be brief.' },
      { name: 'clock', tool: 'clock' },
    ];

    test('go into each prompt, computed anew and masked', async (t) => {
      const model = t.model(callsThenDone(['refund', { amount: 1 }]));
      t.pay();
      const run = await t.start(
        await t.agent(model, { tools: [REFUND], contextBlocks, pii: { mode: 'mask' } }),
      );
      for (const result of ['noon </context>', { at: 'night', by: 'jane@example.com' }])
        await t.settle(await t.claimOne({ tools: ['clock'] }), { result });
      await t.end(run);
      const around = (text) =>
        `<context name="rules">\nBe brief.\n</context>\n\n<context name="clock">\n${text}\n</context>`;
      expect(model.requests.map(systemOf)).toEqual([
        around('noon <\\/context>'),
        around('{"at":"night","by":"[EMAIL]"}'),
      ]);
      expect(model.requests[0].tools).toHaveLength(1);
    });

    test('are retried when lost, fail the run when they fail, and are asked again on a resume', async (t) => {
      const model = t.model(says('ok'));
      const run = await t.start(await t.agent(model, { contextBlocks }));
      const answer = async (outcome) => t.settle(await t.claimOne({ tools: ['clock'] }), outcome);
      await answer({ error: { message: 'Lost.', outcomeUnknown: true } });
      await answer({ error: { message: 'No clock.' } });
      expect((await t.end(run)).error).toEqual({
        code: 'context_failed',
        message: 'The context block clock failed. No clock.',
      });
      const resumed = await t.belay.resume(run.id);
      await answer({ result: 'noon' });
      expect([(await t.end(resumed)).output, model.requests.length]).toEqual(['ok', 1]);
    });

    test('and predict are checked when the agent is saved', async (t) => {
      const pathOf = (definition) =>
        t.agent('echo', definition).catch(({ errors }) => errors[0].path);
      expect([
        await pathOf({ contextBlocks: [{ name: 'a' }] }),
        await pathOf({ contextBlocks: [{ name: 'a', tool: 'refund' }], tools: [REFUND] }),
        await pathOf({ contextBlocks: [contextBlocks[0], contextBlocks[0]] }),
        await pathOf({ strategy: 'predict', tools: [REFUND] }),
      ]).toEqual([
        'contextBlocks[0].text',
        'contextBlocks[0].tool',
        'contextBlocks[1].name',
        'tools',
      ]);
    });
  });
}
