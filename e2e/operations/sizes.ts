import { OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const storedBy = async (stack, t) =>
  (await stack.stored()).reduce((sum, line) => sum + (line.includes(t.id) ? line.length : 0), 0);

export function sizes(test) {
  describe('at size', () => {
    test.alone(
      'a 20 MB result reaches the model as an excerpt, and is kept whole, once',
      async (t, stack) => {
        const { run, told } = await t.refundRun(5);
        const [call, result] = [await t.claimOne(), `${'0123456789'.repeat(2_000_000)}end`];
        const items = [{ id: call.id, lease: call.lease, result: result + result }];
        expect((await t.api('POST', '/v1/tool-calls/settle', { items })).status).toBe(413);
        expect(await t.settle(call, { result })).toBe(true);
        expect((await t.end(run)).output).toBe('done');
        expect(JSON.parse(told()).totalCharacters).toBe(result.length);
        expect(told().length).toBeLessThan(101_000);
        const finished = (await t.events(run)).find(({ type }) => type === 'tool.finished');
        expect(finished.data.result === result).toBe(true);
        expect(await storedBy(stack, t)).toBeLessThan(1.1 * result.length);
      },
    );

    test.alone(
      '40 results of 500 KB leave a run able to wait for an approval',
      async (t, stack) => {
        const refunds = Array.from({ length: 40 }, (_, amount) => ['refund', { amount }]);
        const steps = [
          { calls: refunds },
          { calls: [['refund', { amount: 900 }]] },
          { text: 'done' },
        ];
        const model = t.model(({ count }) => steps[count - 1]);
        const run = await t.start(await t.agent(model, { tools: [REFUND], policy: [OVER_500] }));
        for (let i = 0; i < 40; i++)
          await t.settle(await t.claimOne(), { result: `${i}`.padEnd(500_000, 'x') });
        const [approval] = await t.pending(run);
        await stack.restart();
        const paid = t.pay();
        await t.decide(approval, { decision: 'approve' });
        expect([(await t.end(run)).output, paid]).toEqual(['done', [900]]);
        await stack.restart(stack.newPlace());
      },
    );

    test.alone(
      '100 turns on a context of 200,000 tokens store it a few times, not 100',
      async (t, stack) => {
        const input = 'word '.repeat(160_000);
        const model = t.model((seen) => {
          const isWhole =
            seen.messages[0].content === input && seen.results.length === seen.count - 1;
          seen.messages = [];
          if (!isWhole) return { text: 'The prompt has a gap.' };
          return seen.count > 100
            ? { text: 'done' }
            : { calls: [['refund', { amount: seen.count }]] };
        });
        const paid = t.pay();
        const run = await t.run(await t.agent(model, { tools: [REFUND], maxTurns: 101 }), {
          input,
        });
        expect([run.output, paid.length]).toEqual(['done', 100]);
        await until(async () => (await t.belay.runs({ status: 'completed' })).items.length === 1);
        expect(await storedBy(stack, t)).toBeLessThan(5 * input.length);
      },
    );
  });
}
