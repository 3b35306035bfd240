import { callsThenDone } from '../support/provider.ts';
import { REFUND } from '../support/tenant.ts';
import { times, until } from '../support/waiting.ts';

export function budgetLeases(test) {
  describe("a run's lease", () => {
    test('is given back with its charges while a tool takes its time', async (t) => {
      await t.belay.saveBudget('all', { usd: '1000' });
      const { run } = await t.refundRun(5);
      const call = await t.claimOne();
      const { usage } = await t.belay.get(run.id);
      expect((await t.settled('all')).spentUsd).toBe(usage.costUsd);
      await t.settle(call, { result: 'paid' });
      const ended = await t.end(run);
      await until(async () => (await t.belay.budget('all')).spentUsd === ended.usage.costUsd);
    });

    for (const how of ['made', 'lowered'])
      test(`pays for no call once a budget has been ${how}`, async (t) => {
        if (how === 'lowered') await t.belay.saveBudget('all', { usd: '1000' });
        const { run, model } = await t.refundRun(5);
        const call = await t.claimOne();
        await t.belay.saveBudget('all', { usd: '0.05' });
        await t.settle(call, { result: 'paid' });
        expect([(await t.end(run)).error.code, model.requests.length]).toEqual([
          'budget_exceeded',
          1,
        ]);
      });

    test('lets a crowd spend a cap to its last hold, and no further', async (t) => {
      const usage = { input: 500, output: 100 };
      const model = t.model((request) => ({
        ...callsThenDone(['refund', { amount: 1 }])(request),
        usage,
      }));
      await t.belay.saveBudget('all', { tokens: 30_000 });
      t.pay();
      const agent = await t.agent(model, { tools: [REFUND] });
      const runs = await times(40, () => t.run(agent));
      const { spentTokens } = await t.settled('all');
      expect(new Set(runs.map(({ error }) => error?.code))).toContain('budget_exceeded');
      expect(spentTokens).toBe(600 * model.requests.length);
      expect([spentTokens > 28_500, spentTokens <= 30_000]).toEqual([true, true]);
    });
  });
}
