import { callsThenDone, hangs, says } from '../support/provider.ts';
import { REFUND } from '../support/tenant.ts';
import { latch, times, until } from '../support/waiting.ts';

/** With a hold of about $0.30, a cap of $0.35 fits one such call, and after it no other. */
const costly = () => ({ text: 'hi', usage: { input: 10, output: 100 } });
const ONE_CALL = '0.35';

const outcomeOf = ({ status, error }) => error?.code ?? status;

export function budgets(test) {
  describe("a run's cap", () => {
    test('stops in the middle of a run, when the next call could pass the cap', async (t) => {
      const usage = { input: 500, output: 100 };
      const model = t.model((request) => ({
        ...callsThenDone(['refund', { amount: 1 }])(request),
        usage,
      }));
      t.pay();
      const run = await t.run(await t.agent(model, { tools: [REFUND], budget: { usd: '1.50' } }));
      expect([run.error.code, run.usage.costUsd, model.requests.length]).toEqual([
        'budget_exceeded',
        '0.60',
        1,
      ]);
    });

    test('caps tokens too', async (t) => {
      const run = await t.run(await t.agent('echo', { budget: { tokens: 100 } }));
      expect(run.error).toEqual({
        code: 'budget_exceeded',
        message: expect.stringContaining('100 tokens'),
      });
    });

    test('refuses a cap on a model with no price, and shows unpriced tokens without one', async (t) => {
      const model = t.model(says('hello'), 'unpriced');
      const capped = await t.run(await t.agent(['echo', model], { budget: { usd: '9' } }));
      expect([capped.error.code, model.requests]).toEqual(['price_unknown', []]);
      expect((await t.run(await t.agent(model))).usage).toMatchObject({
        costUsd: '0.00',
        unpricedTokens: 20,
      });
    });
  });

  describe('budgets', () => {
    test('lets one of eight slow calls through a cap that fits one', async (t) => {
      const answer = latch();
      const model = t.model(() => answer.then(costly));
      await t.belay.saveBudget('all', { usd: ONE_CALL });
      const agent = await t.agent(model);
      const runs = await times(8, () => t.start(agent));
      await until(() => model.requests.length > 0);
      expect(Number((await t.belay.budget('all')).heldUsd)).toBeGreaterThan(0.175);

      answer.open();
      const outcomes = (await Promise.all(runs.map(t.end))).map(outcomeOf).sort();
      expect(outcomes).toEqual([...Array(7).fill('budget_exceeded'), 'completed']);
      expect([model.requests.length, await t.settled('all')]).toMatchObject([
        1,
        { spentUsd: '0.11', heldTokens: 0 },
      ]);
    });

    test('makes a call wait for what others hold and may not spend', async (t) => {
      await t.belay.saveBudget('all', { usd: '0.50' });
      const agent = await t.agent(t.model(says('hi')));
      const runs = await times(8, () => t.run(agent));
      expect(runs.map(outcomeOf)).toEqual(Array(8).fill('completed'));
    });

    test('names the cap, what is spent and what was asked', async (t) => {
      const definition = { usd: ONE_CALL, period: 'month', timeZone: 'Pacific/Kiritimati' };
      const { currentPeriod } = await t.belay.saveBudget('monthly', definition);
      const agent = await t.agent(t.model(costly));
      await t.run(agent);
      const { message } = (await t.run(agent)).error;
      expect(currentPeriod).toMatch(/^\d{4}-\d\d$/);
      expect(message).toContain(`"monthly" for ${currentPeriod} (Pacific/Kiritimati) is $0.35.`);
      expect(message).toMatch(/used \$0\.11, and the next call could take \$0\.\d+\. Raise/);
    });

    test('counts one agent, one user or each user apart', async (t) => {
      const model = t.model(costly);
      const [capped, free] = await times(2, () => t.agent(model));
      await t.belay.saveBudget('agent', { usd: ONE_CALL, scope: { agent: capped } });
      await t.belay.saveBudget('each', { usd: '0.46', scope: { user: '*' } });
      await t.belay.saveBudget('eve', { tokens: 10, scope: { user: 'eve' } });
      const refuserOf = async (agent, user) =>
        (await t.run(agent, { user })).error?.message.match(/"(\w+)"/)[1] ?? 'none';

      const tries = [
        [capped, 'a.$b', 'none'],
        [capped, 'bob', 'agent'],
        [free, 'a.$b', 'none'],
        [free, 'a.$b', 'each'],
        [free, 'bob', 'none'],
        [free, 'eve', 'eve'],
        [free, undefined, 'none'],
      ];
      for (const [agent, user, refuser] of tries)
        expect([user, await refuserOf(agent, user)]).toEqual([user, refuser]);

      // A call that one budget refused took nothing from the others.
      const spentBy = async (user) => (await t.settled('each', { user })).spentUsd;
      expect(await Promise.all(['a.$b', 'bob', 'eve'].map(spentBy))).toEqual([
        '0.22',
        '0.11',
        '0.00',
      ]);
    });

    test('keeps its count when it is raised, and stops applying when it is deleted', async (t) => {
      await t.belay.saveBudget('all', { usd: ONE_CALL });
      const agent = await t.agent(t.model(costly));
      const twoRuns = async () => [outcomeOf(await t.run(agent)), outcomeOf(await t.run(agent))];
      expect(await twoRuns()).toEqual(['completed', 'budget_exceeded']);
      expect((await t.belay.saveBudget('all', { usd: '0.46' })).spentUsd).toBe('0.11');
      expect(await twoRuns()).toEqual(['completed', 'budget_exceeded']);
      expect((await t.belay.budgets()).items).toMatchObject([{ name: 'all', spentUsd: '0.22' }]);

      await t.belay.deleteBudget('all');
      expect(await twoRuns()).toEqual(['completed', 'completed']);
      expect((await t.api('GET', '/v1/budgets/all')).status).toBe(404);
    });

    test('refuses an edit that its count does not fit, once it has one', async (t) => {
      const save = (changes) =>
        t.belay.saveBudget('b', {
          usd: ONE_CALL,
          scope: { user: 'ann' },
          period: 'month',
          ...changes,
        });
      await save({ scope: { user: 'bob' }, period: 'day' });
      await save();
      const agent = await t.agent(t.model(costly));
      await t.run(agent, { user: 'ann' });
      await t.settled('b');
      for (const changes of [
        { scope: { user: 'bob' } },
        { scope: { user: '*' } },
        { scope: { user: 'ann', agent } },
        { scope: {} },
        { period: 'day' },
        { period: 'total' },
        { timeZone: 'Pacific/Kiritimati' },
      ]) {
        await expect(save(changes)).rejects.toMatchObject({
          errors: [
            { path: Object.keys(changes)[0], message: expect.stringContaining('a new name') },
          ],
        });
      }
      expect((await save({ thresholds: [1], tokens: 9999 })).spentUsd).toBe('0.11');
    });

    test('goes on from its count when it is deleted and made again, for the same party', async (t) => {
      const save = (user, name = 'b') =>
        t.belay.saveBudget(name, { usd: ONE_CALL, scope: { user } });
      const agent = await t.agent(t.model(costly));
      await save('ann');
      await t.run(agent, { user: 'ann' });
      await t.settled('b');
      const spent = [];
      for (const user of ['bob', 'ann', 'ann']) {
        await t.belay.deleteBudget('b');
        spent.push((await save(user)).spentUsd);
      }
      expect([...spent, (await save('ann', 'new')).spentUsd]).toEqual([
        '0.00',
        '0.11',
        '0.11',
        '0.00',
      ]);
      expect(outcomeOf(await t.run(agent, { user: 'ann' }))).toBe('budget_exceeded');
    });

    test('is saved with a digest only if nobody has changed it since', async (t) => {
      const { digest } = await t.belay.saveBudget('all', { usd: '5' });
      await t.run(await t.agent(t.model(costly)));
      const raise = () => t.belay.saveBudget('all', { usd: '9', digest });
      expect([(await raise()).usd, (await raise()).usd]).toEqual(['9', '9']);

      const stale = () => t.belay.saveBudget('all', { usd: '5', thresholds: [50], digest });
      await expect(stale()).rejects.toMatchObject({ code: 'conflict' });
      expect(await t.belay.deleteBudget('all')).toMatchObject({ usd: '9', thresholds: [80] });
      await expect(stale()).rejects.toThrow('Somebody has deleted the budget.');
    });

    test('refuses a model with no price under a cap in dollars, and not in tokens', async (t) => {
      const model = t.model(says('hi'), 'unpriced');
      const agent = await t.agent(model);
      await t.belay.saveBudget('all', { usd: '100' });
      expect([outcomeOf(await t.run(agent)), model.requests]).toEqual(['price_unknown', []]);
      await t.belay.saveBudget('all', { tokens: 1000 });
      expect(outcomeOf(await t.run(agent))).toBe('completed');
      expect((await t.settled('all')).spentTokens).toBe(20);
    });

    test('frees the line of a cancelled run, and charges a cut call once', async (t) => {
      const model = t.model(hangs);
      await t.belay.saveBudget('all', { usd: ONE_CALL });
      const agent = await t.agent(model);
      const sent = await t.start(agent);
      await until(() => model.requests.length > 0);
      const waiting = await t.start(agent);
      const costs = [];
      for (const run of [waiting, sent]) {
        await t.belay.cancel(run.id);
        costs.push((await t.end(run)).usage.costUsd);
      }
      expect(costs).toEqual(['0.00', (await t.settled('all')).spentUsd]);
      expect(model.requests).toHaveLength(1);
    });

    test('tells once of each threshold, by the API and on a topic', async (t, { topics }) => {
      await t.belay.saveBudget('all', { usd: '1', thresholds: [20, 50, 100] });
      const agent = await t.agent(t.model(costly));
      const runs = [];
      for (let i = 0; i < 6; i++) runs.push(await t.run(agent));
      const items = await until(async () => {
        const page = await t.belay.budgetEvents('all');
        return page.items.length >= 2 && page.items;
      });
      expect(items.map(({ data }) => data)).toMatchObject([
        { budget: 'all', percent: 20, cap: '1.00', spent: '0.22', runId: runs[1].id },
        { budget: 'all', percent: 50, cap: '1.00', spent: '0.55', runId: runs[4].id },
      ]);
      const published = () => topics.read.events.map(({ value }) => JSON.parse(value));
      await until(() => published().some(({ id }) => id === items[1].id));
      expect(published()).toContainEqual(expect.objectContaining({ ...items[1], tenant: t.id }));
    });

    // Alone, since the check of spelling gives up when a crowded store takes two seconds.
    test.alone('refuses a slip for a known agent, unless it is forced once', async (t) => {
      await t.agent('echo', { name: 'support' });
      const save = (name, agent, more) =>
        t.belay.saveBudget(name, { usd: '5', scope: { agent }, ...more });
      await expect(save('a', 'suport')).rejects.toMatchObject({
        errors: [{ path: 'scope.agent', message: expect.stringContaining('"support"?') }],
      });
      await save('a', 'suport', { force: true });
      const saved = [await save('a', 'suport', { usd: '6' }), await save('b', 'billing')];
      expect(saved.map(({ usd }) => usd)).toEqual(['6', '5']);
    });

    test('names the field of a bad budget', async (t) => {
      for (const [body, path] of [
        [{}, 'usd'],
        [{ usd: 5 }, 'usd'],
        [{ usd: '5', period: 'week' }, 'period'],
        [{ usd: '5', timeZone: 'Berlin' }, 'timeZone'],
        [{ usd: '5', thresholds: [0.8] }, 'thresholds[0]'],
        [{ usd: '5', scope: { users: 'a' } }, 'scope.users'],
      ]) {
        expect((await t.api('PUT', '/v1/budgets/b', body)).body.errors).toMatchObject([{ path }]);
      }
    });
  });
}

/** For a runtime that has `crash()`. */
export function crashedBudgets(test) {
  test.alone(
    'a crash between hold and settlement leaks no hold, and charges the lost call',
    async (t, stack) => {
      const model = t.model(({ count }) => (count === 1 ? hangs() : { text: 'hi' }));
      await t.belay.saveBudget('all', { usd: '5' });
      const run = await t.start(await t.agent(model));
      await until(() => model.requests.length > 0);
      const { heldUsd } = await t.belay.budget('all');
      await stack.crash();
      const { output, usage } = await t.end(run);
      expect([output, usage.estimatedUsd, model.requests.length]).toEqual(['hi', heldUsd, 2]);
      expect((await t.settled('all')).spentUsd).toBe(usage.costUsd);
    },
  );
}
