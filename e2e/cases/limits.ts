import { callsThenDone } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { times, until } from '../support/waiting.ts';

const DAILY = { tool: 'refund', sum: 'args.amount', per: 'run.user', period: 'day', max: 1000 };
const ONCE = { ...REFUND, oncePer: 'args.order' };

/** An agent whose model makes the refunds that its input lists, and answers with their results. */
async function refunder(t, definition) {
  const model = t.model(({ messages, results }) =>
    results.length > 0
      ? { text: JSON.stringify(results) }
      : { calls: JSON.parse(messages[0].content).map((args) => ['refund', args]) },
  );
  const agent = await t.agent(model, { tools: [REFUND], ...definition });
  const start = (refunds, user = 'ann') => t.start(agent, { input: JSON.stringify(refunds), user });
  const resultsOf = async (run) =>
    JSON.parse((await t.end(run)).output).map(
      (result) => result.match(/"code":"(\w+)"/)?.[1] ?? result,
    );
  return {
    model,
    agent,
    start,
    resultsOf,
    ask: async (...args) => resultsOf(await start(...args)),
  };
}

export function limits(test) {
  describe('limits', () => {
    test('pays two of ten refunds of 499, across runs, and counts each user apart', async (t) => {
      const paid = t.pay();
      const { ask, model } = await refunder(t, { policy: [OVER_500], limits: [DAILY] });
      const results = await times(10, () => ask([{ amount: 499 }]));
      expect(results.flat().sort()).toEqual([...Array(8).fill('limit_exceeded'), 'paid', 'paid']);
      expect(model.requests.flatMap((sent) => sent.results).join()).toContain(
        '998 is used, and this call asks for 499.',
      );
      expect([await ask([{ amount: 2 }]), await ask([{ amount: 499 }], 'bob')]).toEqual([
        ['paid'],
        ['paid'],
      ]);
      expect(paid).toEqual([499, 499, 2, 499]);
    });

    test('counts the calls of one turn, and adds decimals exactly', async (t) => {
      const paid = t.pay();
      const { ask } = await refunder(t, {
        limits: [{ tool: 'ref*', sum: 'args.amount', max: 0.3 }],
      });
      await ask([1, 2, 3, 4, 5].map((order) => ({ order, amount: 0.1 })));
      expect(paid).toEqual([0.1, 0.1, 0.1]);
    });

    test('counts calls, and goes on counting when the agent changes', async (t) => {
      t.pay();
      const twice = { tool: 'refund', max: 2 };
      const { ask, agent, model } = await refunder(t, { limits: [twice] });
      await ask([{ amount: 1 }, { amount: 2 }]);
      await t.agent(model, { name: agent, tools: [REFUND], limits: [{ ...twice, max: 3 }] });
      expect([await ask([{ amount: 3 }]), await ask([{ amount: 4 }])]).toEqual([
        ['paid'],
        ['limit_exceeded'],
      ]);
    });

    test('keeps its count through a wider pattern and a rollback, also for a run that was waiting', async (t) => {
      const paid = t.pay();
      const policy = [{ ...OVER_500, when: 'args.amount == 450' }];
      const { ask, start, resultsOf, agent, model } = await refunder(t, {
        policy,
        limits: [DAILY],
      });
      const save = (changes, more) =>
        t.agent(model, {
          name: agent,
          tools: [REFUND],
          limits: [{ ...DAILY, ...changes }],
          ...more,
        });
      await ask([{ amount: 300 }]);
      const waiting = await start([{ amount: 450 }]);
      const [approval] = await t.pending(waiting);

      await save({ tool: 'ref*' });
      expect([await ask([{ amount: 701 }]), await ask([{ amount: 400 }])]).toEqual([
        ['limit_exceeded'],
        ['paid'],
      ]);
      await t.decide(approval, { decision: 'approve' });
      expect(await resultsOf(waiting)).toEqual(['limit_exceeded']);
      await t.api('POST', `/v1/agents/${agent}/rollback`, {});
      expect([await ask([{ amount: 301 }]), paid]).toEqual([['limit_exceeded'], [300, 400]]);

      await expect(save({ period: 'month' })).rejects.toMatchObject({
        errors: [{ path: 'limits[0].period', message: expect.stringContaining('limitsRevision') }],
      });
      await save({ period: 'month' }, { limitsRevision: 1 });
      expect(await ask([{ amount: 1000 }])).toEqual(['paid']);
    });

    test('shares a kept count with an agent that joins its state later', async (t) => {
      t.pay();
      const [state, wide] = [{ name: 'cart', initial: {} }, [{ ...DAILY, tool: 'ref*' }]];
      const first = await refunder(t, { state, limits: [DAILY] });
      await first.ask([{ amount: 600 }]);
      await t.agent(first.model, { name: first.agent, tools: [REFUND], state, limits: wide });
      const second = await refunder(t, { state, limits: wide });
      expect(await second.ask([{ amount: 600 }])).toEqual(['limit_exceeded']);
    });

    test('asks an operator past the limit, and counts what is really paid', async (t) => {
      const paid = t.pay();
      const { ask, start, resultsOf } = await refunder(t, {
        limits: [{ ...DAILY, action: 'require_approval' }],
      });
      await ask([{ amount: 900 }]);
      for (const [decision, result] of [
        [{ decision: 'reject', reason: 'Too many.' }, 'rejected'],
        [{ decision: 'modify', arguments: { amount: 50 } }, expect.stringContaining('paid')],
        [{ decision: 'approve' }, 'paid'],
      ]) {
        const run = await start([{ amount: 499 }]);
        const [approval] = await t.pending(run);
        expect(approval.reason).toContain(`${paid.length > 1 ? 950 : 900} is used`);
        await t.decide(approval, decision);
        expect(await resultsOf(run)).toEqual([result]);
      }
      expect(paid).toEqual([900, 50, 499]);
    });

    test('tells the operator of the limit too, when a rule asks as well', async (t) => {
      const limits = [{ ...DAILY, action: 'require_approval' }];
      const { start } = await refunder(t, { policy: [OVER_500], limits });
      const [{ reason }] = await t.pending(await start([{ amount: 4000 }]));
      expect(reason).toMatch(/args.amount > 500.*at most 1000/);
    });

    test('lets no approval lift a limit that denies', async (t) => {
      const paid = t.pay();
      const { ask, start, resultsOf } = await refunder(t, { policy: [OVER_500], limits: [DAILY] });
      expect(await ask([{ amount: 4000 }])).toEqual(['limit_exceeded']);
      const run = await start([{ amount: 600 }]);
      await t.decide((await t.pending(run))[0], {
        decision: 'modify',
        arguments: { amount: 1001 },
      });
      expect([await resultsOf(run), paid]).toEqual([['limit_exceeded'], []]);
    });

    test('denies a call that it cannot count, or that would lower the sum', async (t) => {
      const paid = t.pay();
      const { ask } = await refunder(t, { limits: [{ ...DAILY, per: 'args.customer' }] });
      const results = await ask([{ amount: 5 }, { amount: -5000, customer: 'c' }]);
      expect([results, paid]).toEqual([['denied', 'denied'], []]);
    });

    test('names the field of a bad limit', async (t) => {
      for (const [fields, path] of [
        [{ limits: [{ ...DAILY, sum: 'args.' }] }, 'limits[0].sum'],
        [{ limits: [{ ...DAILY, per: 'user' }] }, 'limits[0].per'],
        [{ limits: [{ ...DAILY, tool: 'refunds' }] }, 'limits[0].tool'],
        [{ policy: [{ ...OVER_500, tool: 'Refund' }] }, 'policy[0].tool'],
        [{ tools: [{ ...ONCE, oncePer: 'order' }] }, 'tools[0].oncePer'],
      ]) {
        await expect(t.agent('echo', { tools: [REFUND], ...fields })).rejects.toMatchObject({
          errors: [{ path }],
        });
      }
    });
  });

  describe('oncePer', () => {
    test('pays an order once, however many runs ask', async (t) => {
      const paid = t.pay();
      const { ask } = await refunder(t, { tools: [ONCE] });
      const results = await times(12, (i) => ask([{ amount: i % 2, order: `A-${i % 2}` }]));
      expect(results.flat().sort()).toEqual([...Array(10).fill('already_done'), 'paid', 'paid']);
      expect(paid.sort()).toEqual([0, 1]);
    });

    test('allows another try after a call that failed or was never handed out', async (t) => {
      const { ask, start, resultsOf } = await refunder(t, { tools: [ONCE] });
      const refunds = [{ amount: 5, order: 'A' }];
      const cancelled = await start(refunds);
      await until(async () => (await t.belay.get(cancelled.id)).waitingFor[0]?.kind === 'tool');
      await t.belay.cancel(cancelled.id);
      await t.end(cancelled);

      const failed = await start(refunds);
      await t.settle(await t.claimOne(), { error: { message: 'The bank is closed.' } });
      expect(await resultsOf(failed)).toEqual(['tool_failed']);
      t.pay();
      expect([await ask(refunds), await ask(refunds)]).toEqual([['paid'], ['already_done']]);
    });

    test('counts a call whose outcome nobody knows', async (t) => {
      const model = t.model(callsThenDone(['refund', { amount: 5, order: 'A' }]));
      const agent = await t.agent(model, { tools: [{ ...ONCE, leaseSeconds: 1 }] });
      const run = await t.start(agent);
      const call = await t.claimOne();
      await t.belay.cancel(run.id);
      expect((await t.end(run)).unknownCalls).toEqual([
        { callId: call.idempotencyKey, tool: 'refund' },
      ]);
      await t.run(agent);
      expect(model.requests.at(-1).results.join()).toContain('already_done');
    });
  });
}
