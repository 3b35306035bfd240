import { tool } from '@belay/sdk';
import { z } from 'zod';
import { inTurn } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const ANY_REFUND = { name: 'refund', inputSchema: { type: 'object' } };

async function refundOf(t, order, fields) {
  const model = t.model(inTurn([['refund', { order }]], 'All is settled.'));
  return t.run(await t.agent(model, { tools: [ANY_REFUND] }), fields);
}

export function finding(test) {
  describe('an operator', () => {
    test('finds a run by its calls and output, the exact first, until it is erased', async (t) => {
      const run = ({ order }) => ({ receipt: `R/${order.slice(2)}7` });
      t.serve([tool({ name: 'refund', input: z.object({ order: z.string() }), run })]);
      const wanted = await refundOf(t, 'A-900', { input: `${'Hello. '.repeat(50)}My teapot` });
      const other = await refundOf(t, 'A-9001');
      await until(async () => (await t.belay.runCounts()).byStatus.completed === 2);
      const found = async (search, belay = t.belay) =>
        (await belay.runs({ search })).items.map(({ id, match }) => [id, match]);
      const short = `${wanted.id.slice(0, 8)}…${wanted.id.slice(-8)}`;
      const held = await t.person('held', ['viewer'], { agents: [other.agent] });
      expect([
        await found('a-900'),
        await found('9007 TEAPOT settled'),
        await found(short),
        await found('teapot', held.belay),
      ]).toEqual([
        [
          [wanted.id, 'exact'],
          [other.id, 'partial'],
        ],
        [[wanted.id, 'exact']],
        [[wanted.id, 'partial']],
        [],
      ]);
      expect((await t.api('GET', '/v1/runs?search=a&after=b')).status).toBe(422);
      await t.belay.erase({ runId: wanted.id });
      await until(async () => (await t.belay.erasure(wanted.id)).status === 'erased');
      expect(await found('a-900')).toEqual([[other.id, 'partial']]);
    });

    test('filters approvals and calls, and reads them from the newest', async (t) => {
      t.pay();
      const ana = await t.person('Ana', ['approver']);
      for (const amount of [600, 700, 800]) {
        const { run } = await t.refundRun(amount, { policy: [OVER_500] }, { user: `u${amount}` });
        const [{ id }] = await t.pending(run);
        if (amount === 800) break;
        await ana.belay.decide(id, {
          decision: amount > 600 ? 'reject' : 'approve',
          reason: 'So.',
        });
        await t.end(run);
      }
      const users = async (query) => (await t.belay.approvals(query)).items.map(({ user }) => user);
      const { next } = await t.belay.approvals({ order: 'newest', limit: 1 });
      const held = await t.person('held', ['viewer'], { agents: ['other'] });
      expect([
        await users({ order: 'newest', after: next }),
        await users({ search: 'REFUND u700' }),
        await t.belay.approvalCounts(),
        await held.belay.approvalCounts(),
      ]).toEqual([['u700', 'u600'], ['u700'], { pending: 1 }, { pending: 0 }]);

      const calls = async (query) => (await t.belay.actions(query)).items.map(({ user }) => user);
      await until(async () => (await calls()).length === 2);
      expect([
        await calls({ order: 'newest', approver: 'ana', rule: '500', from: '2020-01-01' }),
        await calls({ order: 'newest', to: '2020-01-01' }),
        await calls({ min: 650 }),
        await calls({ outcome: 'succeeded', max: 600 }),
        await calls({ argument: 'other', min: 0 }),
      ]).toEqual([['u700', 'u600'], [], ['u700'], ['u600'], []]);
    });

    test('sees one new rule as one change', async (t) => {
      const deny = (tool) => ({ tool, action: 'deny' });
      for (const policy of [
        [OVER_500, deny('*')],
        [deny('refund'), OVER_500, deny('*')],
      ])
        await t.agent('echo', { name: 'clerk', tools: [REFUND], policy });
      expect((await t.belay.diff('clerk', { from: 1, to: 2 })).changes).toEqual([
        { path: 'policy[0]', to: expect.objectContaining(deny('refund')) },
      ]);
    });
  });
}
