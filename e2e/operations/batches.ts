import { randomUUID } from 'node:crypto';
import { Belay } from '@belay/sdk';
import { refunder, resultsOf } from '../cases/batches.ts';
import { until } from '../support/waiting.ts';

const DAY_MS = 24 * 3_600_000;

const untilGone = (stack, ...marks) =>
  until(
    async () => !(await stack.stored()).some((line) => marks.some((mark) => line.includes(mark))),
  );

export function batches(test) {
  describe('a batch', () => {
    test.alone(
      'gives up an input with its run, and all with its user or on request',
      async (t, stack) => {
        const [one, other, user, unsent] = [1, 2, 3, 4].map(() => randomUUID());
        const agent = await t.agent('echo');
        const send = () => t.belay.startBatch(agent, [one, other], { id: 'b', context: { other } });
        await t.belay.waitForBatch(await send());
        await t.api('POST', '/v1/batches', { agent, user, inputs: [unsent], total: 2 });

        await t.belay.erase({ runId: (await resultsOf(t, 'b'))[0].runId });
        await t.belay.erase({ user });
        await untilGone(stack, one, user, unsent);
        await send();
        expect(await resultsOf(t, 'b')).toMatchObject([{ status: 'erased' }, { output: other }]);

        await t.belay.eraseBatch('b');
        await untilGone(stack, one, other);
        expect((await t.belay.batches()).items).toEqual([]);
        await expect(send()).rejects.toThrow('was erased');
      },
    );

    test.alone('goes once it has been kept long enough', async (t, stack) => {
      const [mark, agent] = [randomUUID(), await t.agent('echo')];
      await t.belay.waitForBatch(await t.belay.startBatch(agent, [mark], { context: { mark } }));
      await t.api('POST', '/v1/batches', { agent, inputs: [mark], total: 2 });
      await until(async () => (await t.belay.runs({ status: 'completed' })).items.length === 1);
      stack.aheadMs += 2 * DAY_MS;
      const young = await t.belay.waitForBatch(await t.belay.startBatch(agent, ['young']));
      await t.belay.saveRetention({ days: 1 });
      await untilGone(stack, mark);
      expect((await t.belay.batches()).items).toEqual([young]);
    });

    test.alone(
      'asks after a restore, also about the inputs that it had not started',
      async (t, stack) => {
        const request = { id: 'b', agent: await refunder(t), inputs: ['1'], total: 2 };
        await t.api('POST', '/v1/batches', request);
        await stack.stop();
        await stack.command(['restore', '--in-place'], stack.place);
        await stack.restart();
        const paid = t.pay();
        await new Belay({ url: stack.url, key: stack.adminKey, tenant: t.id }).lift('restore');
        await t.api('POST', '/v1/batches/b/inputs', { offset: 1, inputs: ['2'] });
        const kinds = (await t.pending({}, 2)).map(({ kind }) => kind);
        expect([kinds, paid]).toEqual([['outcome_unknown', 'outcome_unknown'], []]);
      },
    );
  });
}
