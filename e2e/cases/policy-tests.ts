import { callsThenDone } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

/** Ana is refunded 100, 300 and 400, and Bo 300. A trial asks for 450. */
async function history(t) {
  t.pay();
  const model = t.model((request) =>
    callsThenDone(['refund', { amount: Number(request.messages[0].content) }])(request),
  );
  const agent = await t.agent(model, { tools: [REFUND], policy: [OVER_500] });
  for (const [user, amount] of [
    ['ana', 100],
    ['ana', 300],
    ['bo', 300],
    ['ana', 400],
  ])
    await t.run(agent, { user, input: `${amount}` });
  await t.end(await t.belay.trial({ agent, input: '450' }));
  await until(async () => (await t.belay.runs({ status: 'completed' })).items.length === 5);
  return agent;
}

export function policyTests(test) {
  describe('a policy test', () => {
    test('names the past calls that a draft rule, limit or tenant rule would have changed', async (t) => {
      const agent = await history(t);
      const changesOf = async (draft) =>
        (await t.belay.testPolicy(draft)).changes.map((one) => [one.arguments.amount, one.would]);

      expect(
        await t.belay.testPolicy({
          agent,
          agentRules: [{ ...OVER_500, when: 'args.amount > 200' }],
        }),
      ).toMatchObject({
        ...{ runs: 4, calls: 4, isPartial: false },
        totals: [{ tool: 'refund', was: 'allow', would: 'require_approval', calls: 3 }],
      });
      const limits = [{ tool: 'refund', sum: 'args.amount', per: 'run.user', max: 500 }];
      expect(await changesOf({ agent, limits })).toEqual([[400, 'deny']]);
      expect(
        await changesOf({ tenantRules: [{ tool: '*', when: 'run.user == "bo"', action: 'deny' }] }),
      ).toEqual([[300, 'deny']]);
      expect(await changesOf({ agent })).toEqual([]);
      const misspelt = [{ tool: 'refund', when: 'args.amont > 5', action: 'deny' }];
      const [slip] = (await t.belay.testPolicy({ tenantRules: misspelt })).changes;
      expect(slip).toMatchObject({ would: 'deny', fault: expect.stringContaining('amont') });
      expect(await t.belay.testPolicy({ agent, maxRuns: 2 })).toMatchObject({
        runs: 2,
        isPartial: true,
      });
      await expect(
        t.belay.testPolicy({ agent, agentRules: [{ ...OVER_500, when: 'args.amount >' }] }),
      ).rejects.toMatchObject({
        errors: [{ path: 'agentRules[0].when' }],
      });
    });
  });

  describe('what the overview reads', () => {
    test('is the runs by status and cause, a search, spend by hour and the workers', async (t) => {
      const agent = await history(t);
      const failed = await t.run(agent, { input: 'Zoë wants (€4,000)', budget: { usd: '0' } });
      await until(async () => (await t.belay.runCounts()).byStatus.failed === 1);
      expect(await t.belay.runCounts()).toMatchObject({
        byStatus: { completed: 5, running: 0 },
        byErrorCode: { budget_exceeded: 1 },
      });
      expect((await t.belay.runCounts({ from: failed.createdAt })).byStatus).toMatchObject({
        completed: 0,
        failed: 1,
      });
      expect((await t.belay.runCounts({ to: failed.createdAt })).byStatus).toMatchObject({
        completed: 5,
        failed: 0,
      });

      const found = async (search) =>
        (await t.belay.runs({ search })).items.map(({ preview }) => preview);
      expect([
        await found('(€4,000) ZOË'),
        await found(failed.id.slice(0, 24)),
        await found(failed.id.slice(-8)),
        await found('bo'),
        await found('.*'),
      ]).toEqual([
        ['Zoë wants (€4,000)'],
        ['Zoë wants (€4,000)'],
        ['Zoë wants (€4,000)'],
        ['300'],
        [],
      ]);
      const [hour] = await t.spend({ groupBy: 'hour' }, (items) => items.length > 0);
      expect(hour.key).toMatch(/T\d\d:00:00.000Z$/);
      const [served] = await until(async () => {
        const { items } = await t.belay.servedTools();
        return items[0]?.workers[0] && items;
      });
      expect(served).toMatchObject({ tool: 'refund', queued: 0 });
    });
  });
}
