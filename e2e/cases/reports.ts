import { toNanos } from '@belay/messages';
import { parse } from 'csv-parse/sync';
import { says } from '../support/provider.ts';
import { times, until } from '../support/waiting.ts';

const sumOf = (usages, field) =>
  usages.reduce((sum, usage) => sum + toNanos(usage[field] ?? '0'), 0n);

export function reports(test) {
  describe('spend', () => {
    test('reports spend by model, user and day, in pages and between any two moments', async (t) => {
      const model = t.model(says('hello'));
      const agent = await t.agent(model);
      const first = await t.run(agent, { user: 'zoë & co' });
      await until(() => Date.now() > Date.parse(first.endedAt));
      const between = new Date().toISOString();
      await Promise.all([t.run(agent, { user: 'ann' }), t.run(agent)]);
      const costs = async (query) =>
        (await t.belay.spend(query)).items.map(({ key, costUsd }) => [key, costUsd]);
      await t.spend({}, ([item]) => item?.costUsd === '0.06');

      expect(await costs({ groupBy: 'model' })).toEqual([[model.name, '0.06']]);
      expect(await costs({ groupBy: 'day', to: between })).toEqual([
        [first.createdAt.slice(0, 10), '0.02'],
      ]);
      expect(await costs({ from: between })).toEqual([[agent, '0.04']]);
      expect(await costs({ from: '2001-01-01', to: '2002-01-01' })).toEqual([]);
      const { items, next } = await t.belay.spend({ groupBy: 'user', limit: 2 });
      expect(items.map(({ key }) => key)).toEqual(['admin', 'ann']);
      expect(await costs({ groupBy: 'user', after: next })).toEqual([['zoë & co', '0.02']]);
    });

    test('equals the sum of the runs to the nano-dollar, however it is grouped', async (t) => {
      const replyTo = ({ messages }) => {
        const i = Number(messages.find(({ role }) => role === 'user').content);
        const usage = i % 5 === 0 ? null : { input: 7 + i, cached: i % 4, output: 3 + (i % 9) };
        return { text: i % 3 === 0 && messages.length < 3 ? 'no JSON' : '{}', usage };
      };
      const lossy = t.model(
        (seen) => (seen.count % 9 === 1 ? { cut: true } : replyTo(seen)),
        'odd',
      );
      const chain = [lossy, t.model(replyTo, 'odd')];
      const agents = await times(2, () =>
        t.agent(chain, { output: { schema: { type: 'object' } } }),
      );
      const runs = await times(40, (i) =>
        t.run(agents[i % 2], {
          input: `${i}`,
          user: `u${i % 7}`,
          labels: i % 4 ? { 'a.team': `t${i % 4}` } : {},
        }),
      );
      const usages = runs.map(({ usage }) => usage);
      await t.spend({}, (items) => sumOf(items, 'costUsd') >= sumOf(usages, 'costUsd'));

      for (const groupBy of ['agent', 'model', 'user', 'day', 'label:a.team']) {
        const { items, total } = await t.belay.spend({ groupBy, timeZone: 'Asia/Kathmandu' });
        for (const field of ['costUsd', 'estimatedUsd', 'repairUsd', 'failedUsd']) {
          const sum = sumOf(usages, field);
          expect([sumOf(items, field), toNanos(total[field]), sum > 0]).toEqual([sum, sum, true]);
        }
        expect(toNanos(total.reportedUsd) + toNanos(total.estimatedUsd)).toBe(
          toNanos(total.costUsd),
        );
      }
      const { items } = await t.belay.spend({ groupBy: 'label:a.team' });
      expect(items.map(({ key }) => key)).toEqual([null, 't1', 't2', 't3']);
    });

    test("gives a day by the calendar of the reader's time zone", async (t) => {
      await t.run(await t.agent(t.model(says('hi'))));
      const dayIn = async (timeZone) =>
        (await t.spend({ groupBy: 'day', timeZone }, (items) => items.length > 0))[0].key;
      // The two are 25 hours apart, so they never share a date.
      const [early, late] = [await dayIn('Pacific/Kiritimati'), await dayIn('Pacific/Pago_Pago')];
      expect(early > late).toBe(true);
      const { total } = await t.belay.spend({ from: early, timeZone: 'Pacific/Kiritimati' });
      expect(total.costUsd).toBe('0.02');
    });

    test('gives CSV in which a name stays text', async (t) => {
      const agent = await t.agent(t.model(says('hi')));
      const users = ['=SUM(A1)', 'a,"b"\nc', 'zoë'];
      await Promise.all(users.map((user) => t.run(agent, { user })));
      await t.spend({ groupBy: 'user' }, (items) => items.length === 3);
      const { type, text } = await t.api('GET', '/v1/spend?groupBy=user&format=csv');
      const asked = await t.api('GET', '/v1/spend?groupBy=user', undefined, { accept: 'text/csv' });
      expect([type, asked.text]).toEqual(['text/csv; charset=utf-8', text]);
      expect(parse(text, { columns: true, bom: true })).toMatchObject(
        ["'=SUM(A1)", ...users.slice(1)].map((user) => ({
          user,
          costUsd: '0.02',
          estimatedUsd: '0.00',
        })),
      );
    });
  });
}
