import { inTurn, writes } from '../support/provider.ts';
import { REFUND } from '../support/tenant.ts';

const refund = (amount) => ['refund', { amount }];
const verdict = (word) => JSON.stringify({ verdict: word, critique: 'Say more.' });
const coding = (more) => ({ strategy: 'code-act', tools: [REFUND], ...more });
const thenThrows = (source) => [
  writes(`${source}; throw new Error('Oops.')`),
  writes(source + '; return 1'),
];

/** An agent that refunds 5 in each of its runs, and then says `last`. */
async function cashier(t, last = { text: 'refunded' }) {
  const model = t.model(({ results }) => (results.length > 0 ? last : { calls: [refund(5)] }));
  return t.agent(model, { tools: [REFUND] });
}

export function retries(test) {
  describe('another try', () => {
    test('pays nothing again through a child, however its task is worded', async (t) => {
      const [paid, child] = [t.pay(), await cashier(t)];
      const middle = await t.agent(
        t.model(({ results, count }) =>
          results.length > 0 ? { text: 'ok' } : { calls: [[child, { input: `try ${count}` }]] },
        ),
        { delegates: [child] },
      );
      const task = (input) => [[middle, { input }]];
      const lead = t.model(
        inTurn(task('Pay.'), 'one', verdict('fail'), task('Please pay.'), 'two', verdict('pass')),
      );
      const run = await t.run(await t.agent(lead, { strategy: 'reflexion', delegates: [middle] }));
      expect([run.output, paid]).toEqual(['two', [5]]);
    });

    test('pays nothing again after a child that paid and failed', async (t) => {
      const [paid, child] = [t.pay(), await cashier(t, { status: 400, body: {} })];
      const task = [[child, { input: 'Pay.' }]];
      await t.run(await t.agent(t.model(inTurn(task, task, 'done')), { delegates: [child] }));
      expect(paid).toEqual([5]);
      const fallback = [{ tool: 'refund', arguments: { amount: 5 } }];
      const run = await t.run(await t.workflow([{ agent: child, fallback }], { tools: [REFUND] }));
      expect([run.output, paid]).toEqual(['paid', [5, 5]]);
    });

    test('is not taken for one when two children are asked for the same', async (t) => {
      const [paid, agent] = [t.pay(), await cashier(t)];
      await t.run(await t.workflow([{ agent }, { agent }]));
      expect(paid).toEqual([5, 5]);
    });

    test('of code has the same clock and random numbers', async (t) => {
      const paid = t.pay();
      const source = 'await tools.refund({ amount: Math.random() + Date.now() })';
      await t.run(await t.agent(t.model(inTurn(...thenThrows(source))), coding()));
      expect(paid).toHaveLength(1);
    });

    test('of code makes those equal calls that the first did not come to', async (t) => {
      const paid = t.pay();
      const pays = (times) =>
        `for (let i = 0; i < ${times}; i++) await tools.refund({ amount: 5 })`;
      const model = t.model(inTurn(thenThrows(pays(2))[0], thenThrows(pays(3))[1]));
      await t.run(await t.agent(model, coding({ tools: [{ ...REFUND, repeatable: true }] })));
      expect(paid).toEqual([5, 5, 5]);
    });

    test('of code is given the event that the first took, and told of its changes', async (t) => {
      const source = 'state.credit += 10; await tools.belay_wait_for_event({ name: "paid" })';
      const model = t.model(inTurn(...thenThrows(source)));
      const more = { waits: { events: ['paid'] }, state: { initial: { credit: 0 } } };
      const run = await t.start(await t.agent(model, coding(more)));
      await t.belay.sendEvent(run, 'paid');
      expect((await t.end(run)).output).toBe(1);
      expect(model.requests[1].results[0]).toContain('state.credit = 10');
    });
  });
}
