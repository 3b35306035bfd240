import { defineWorkflow, tool, ToolError } from '@belay/sdk';
import { z } from 'zod';
import { until } from '../support/waiting.ts';
import { answer, endOf, served, till } from '../support/workflows.ts';

export function resumedWorkflows(test) {
  describe('a failed workflow', () => {
    const resumed = async (t, run) => {
      expect((await t.end(run)).status).toBe('failed');
      return (await t.api('POST', `/v1/runs/${run.id}/resume`)).body;
    };

    test('with a body is resumed at the step that failed, as often as it takes', async (t) => {
      const { paid, broken, refund } = till();
      let loads = 0;
      const { name } = await served(t, { tools: [refund] }, async (flow) => {
        const note = await flow.step('load', () => String(++loads).repeat(5000), {
          readOnly: true,
        });
        const caught = await flow.tool(refund, { amount: 1 }).catch(() => 'skipped');
        const all = await Promise.all([
          flow.ask('Fine?'),
          ...[2, 3].map((amount) => flow.tool(refund, { amount })),
        ]);
        return [note.length, caught, ...all];
      });
      broken.add(1).add(3);
      const second = await resumed(t, await t.start(name));
      await t.end(second);
      broken.clear();
      const third = await resumed(t, second);
      await answer(t, third, 'yes');
      expect([await endOf(t, third), paid, loads]).toEqual([
        [5000, 'skipped', 'yes', 'paid 2', 'paid 3'],
        [2, 3],
        1,
      ]);
    });

    test('with a body that threw goes on under mended code', async (t) => {
      const { paid, refund } = till();
      const bodyOf = (read) => async (flow) => read(await flow.tool(refund, { amount: 1 }));
      const { worker, name } = await served(t, { tools: [refund] }, bodyOf(JSON.parse));
      const run = await t.start(name);
      expect(await endOf(t, run)).toMatch(/^The body threw: .*JSON/);
      await worker.stop();
      await served(t, { tools: [refund] }, bodyOf(String));
      expect([await endOf(t, await resumed(t, run)), paid]).toEqual(['paid 1', [1]]);
    });

    test('of steps is resumed inside its map, and repeats nothing', async (t) => {
      const { paid, broken, refund } = till();
      t.serve([refund]);
      const pay = (amount) => ({ tool: 'refund', arguments: { amount } });
      const steps = [
        { ...pay(1), fallback: [{ value: 'skipped' }] },
        { map: [2, 3, 4, 5], concurrency: 2, steps: [pay('{{ item }}')] },
      ];
      const flow = await t.workflow(steps, { tools: [refund.definition], onFailure: [pay(99)] });
      broken.add(1).add(3);
      const run = await t.run(flow);
      broken.clear();
      await until(async () => (await t.api('GET', '/v1/runs?status=failed')).body.items.length > 0);
      expect((await t.api('POST', '/v1/runs/resume', {})).body.items).toEqual([]);
      expect(await endOf(t, await resumed(t, run))).toEqual([
        'paid 2',
        'paid 3',
        'paid 4',
        'paid 5',
      ]);
      expect(paid.sort()).toEqual([2, 3, 4, 5, 99]);
    });

    for (const [kind, write] of [
      ['a body', (pay) => async (flow) => [await pay(flow), await pay(flow), await pay(flow)]],
      ['steps', (pay) => (flow) => [pay(flow), pay(flow), pay(flow)]],
    ])
      test(`starts a grandchild with ${kind} again, which makes the rest of its equal calls`, async (t) => {
        let [count, isClosed] = [0, true];
        const instalment = tool({
          name: 'instalment',
          input: z.object({}),
          run() {
            if (count === 1 && isClosed) throw new ToolError('The bank is closed.');
            return ++count;
          },
        });
        const plan = defineWorkflow(
          { name: 'plan', tools: [instalment] },
          write((flow) => flow.tool(instalment, {})),
        );
        await t.belay.saveAgent(plan);
        t.serve(plan.tools);
        const child = await t.workflow([{ agent: 'plan' }]);
        const run = await t.run(await t.workflow([{ agent: child }]));
        isClosed = false;
        expect([await endOf(t, await resumed(t, run)), count]).toEqual([[1, 2, 3], 3]);

        const first = await t.run('plan');
        expect([await endOf(t, await t.belay.fork(first.id, {})), count]).toEqual([[4, 5, 6], 6]);
      });

    test('starts a child with a body again, and asks before it pays with other arguments', async (t) => {
      const { paid, broken, refund } = till();
      broken.add(2);
      const { name } = await served(t, { tools: [refund] }, async (flow, isRandom) => {
        await flow.tool(refund, { amount: isRandom ? flow.random() : 1 });
        return flow.tool(refund, { amount: 2 });
      });
      const [steady, random] = await Promise.all(
        [false, true].map(async (input) => t.run(await t.workflow([{ agent: name, input }]))),
      );
      broken.clear();
      expect(await endOf(t, await resumed(t, steady))).toBe('paid 2');
      const { approvalId } = await t.waitFor(await resumed(t, random), 'approval');
      const { requirements } = await t.belay.approval(approvalId);
      expect([requirements[0].rule, paid.length]).toEqual(['fork', 3]);
    });

    test('starts a child with a body again, and sends its idempotent calls under their old keys', async (t) => {
      const keys = new Set();
      const run = (_args, { idempotencyKey }) => keys.add(idempotencyKey).size;
      const book = tool({ name: 'book', input: z.looseObject({}), idempotent: true, run });
      let isDown = true;
      const { name } = await served(t, { tools: [book] }, async (flow) => {
        for (const seat of [1, 2, 2]) await flow.tool(book, { seat });
        if (isDown) throw new Error('No printer.');
        return 'done';
      });
      const failed = await t.run(await t.workflow([{ agent: name }]));
      isDown = false;
      expect([await endOf(t, await resumed(t, failed)), keys.size]).toEqual(['done', 3]);
    });

    test('starts a failed child again, which does not pay twice', async (t) => {
      const paid = t.pay();
      let isDown = true;
      const model = t.model(({ results }) =>
        results.length === 0
          ? { calls: [['refund', { amount: 5 }]] }
          : isDown
            ? { status: 400 }
            : { text: 'done' },
      );
      const child = await t.agent(model, { tools: [till().refund.definition] });
      const run = await t.run(await t.workflow([{ agent: child }]));
      isDown = false;
      expect([await endOf(t, await resumed(t, run)), paid]).toEqual(['done', [5]]);
    });
  });
}
