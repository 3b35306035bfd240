import { randomUUID } from 'node:crypto';
import { verifyExport } from '@belay/audit';
import { callsThenDone } from '../support/provider.ts';
import { newTenant, OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';
import { served } from '../support/workflows.ts';

const DAY_MS = 24 * 3_600_000;

const erased = (t, run) =>
  until(async () => (await t.api('GET', `/v1/erasures/${run.id}`)).body.status === 'erased');
const homesOf = async (stack, text) =>
  (await stack.stored()).filter((line) => line.includes(text)).map((line) => line.slice(0, 200));

/** A run that leaves `mark` with every service, in small texts and in one that needs a blob. */
async function markedRun(t, mark, fields) {
  const model = t.model(({ messages }) =>
    messages.at(-1).role === 'tool'
      ? { text: `done ${mark}` }
      : { calls: [['refund', { amount: 900, note: mark }]] },
  );
  const definition = { tools: [REFUND], policy: [OVER_500], state: { initial: {} } };
  const run = await t.start(await t.agent(model, definition), {
    input: mark,
    context: { mark },
    ...fields,
  });
  await t.decide((await t.pending(run))[0], { decision: 'approve', reason: mark });
  await t.settle(await t.claimOne(), { result: mark.padEnd(4_100_000), state: { mark } });
  await t.end(run);
  await t.audit(
    (records) => records.some(({ type }) => type === 'tool.finished'),
    `&runId=${run.id}`,
  );
  return run;
}

export function erasures(test) {
  describe('erasure', () => {
    test.alone(
      "leaves nothing of a user's runs in the store, and the audit chain whole",
      async (_t, stack) => {
        const [t, mark, other] = [await newTenant(stack, 'hooked-'), randomUUID(), randomUUID()];
        const runs = [
          await markedRun(t, mark, { user: 'ann', threadId: 'talk' }),
          await markedRun(t, mark, { user: 'ann' }),
        ];
        const kept = await markedRun(t, other, { user: 'bob' });
        await until(async () => (await t.belay.runs()).items.length === 3);
        const spend = await t.spend(
          {},
          (items) => items.filter(({ costUsd }) => costUsd === '0.04').length === 3,
        );
        expect((await homesOf(stack, mark)).length).toBeGreaterThan(10);

        const { code, output } = await stack.command(['erase', '--user', 'ann', '--tenant', t.id]);
        expect([code, runs.filter(({ id }) => !output.includes(id))]).toEqual([0, []]);
        for (const run of runs) await erased(t, run);
        expect(await homesOf(stack, mark)).toEqual([]);

        expect((await t.belay.runs()).items.map(({ id }) => id)).toEqual([kept.id]);
        expect((await t.belay.get(kept.id)).output).toBe(`done ${other}`);
        expect((await t.belay.spend({})).items).toEqual(spend);
        const { text } = await t.api('GET', '/v1/audit/export');
        expect((await verifyExport(text.trimEnd().split('\n'))).erased).toBeGreaterThan(5);

        const [{ id }, agent] = [runs[0], await t.agent('echo')];
        for (const path of ['', '/events', '/trace'])
          expect((await t.api('GET', `/v1/runs/${id}${path}`)).status).toBe(404);
        const again = await t.api('POST', '/v1/runs', { id, agent, input: 'x' });
        expect([again.status, again.text]).toEqual([409, expect.stringContaining('was erased')]);
        expect((await t.belay.erase({ runId: id })).items).toEqual([
          { runId: id, status: 'erased' },
        ]);

        const model = t.model(() => ({ text: 'hello' }));
        await t.run(await t.agent(model), { threadId: 'talk', user: 'ann' });
        expect(model.requests[0].messages).toEqual([{ role: 'user', content: 'go' }]);
      },
    );

    test.alone("takes a user's name out of the store, and gives them no room", async (t, stack) => {
      const [user, paid] = [`${randomUUID()}@example.com`, t.pay()];
      await t.belay.saveBudget('each', { usd: '9', scope: { user: '*' }, thresholds: [] });
      const limits = [{ tool: 'refund', sum: 'args.amount', per: 'run.user', max: 1000 }];
      const { run } = await t.refundRun(600, { limits }, { user });
      await t.end(run);
      const remembered = await t.api('POST', '/v1/memories', {
        agent: run.agent,
        user,
        text: 'Likes tea.',
      });
      expect(remembered.body.text).toBe('Likes tea.');
      const { spentUsd } = await t.settled('each', { user });
      await until(async () => (await t.belay.runs({ user })).items.length > 0);

      expect((await t.belay.erase({ user })).items).toMatchObject([{ runId: run.id }]);
      await erased(t, run);
      expect((await t.belay.spend({ groupBy: 'user' })).items).toMatchObject([
        { key: expect.stringMatching(/^erased:/), costUsd: spentUsd },
      ]);
      await until(async () => (await homesOf(stack, user)).length === 0);

      expect((await t.belay.budget('each', { user })).spentUsd).toBe(spentUsd);
      await t.run(run.agent, { user });
      expect(paid).toEqual([600]);

      // One who has come back can be erased again.
      await t.api('POST', '/v1/memories', { agent: run.agent, user, text: 'Likes coffee.' });
      await until(async () => (await t.belay.runs({ user })).items.length > 0);
      await t.belay.erase({ user });
      await until(
        async () =>
          (await homesOf(stack, user)).length + (await homesOf(stack, 'Likes coffee')).length === 0,
      );
    });

    test.alone('waits for a run, and for the run that has its thread', async (t, stack) => {
      const mark = randomUUID();
      const first = await t.run(await t.agent('echo'), { input: mark, threadId: 'talk' });
      const { run } = await t.refundRun(900, { policy: [OVER_500] }, { threadId: 'talk' });
      const [approval] = await t.pending(run);
      for (const { id } of [first, run])
        expect((await t.belay.erase({ runId: id })).items).toEqual([
          { runId: id, status: 'waiting' },
        ]);

      const paid = t.pay();
      await t.decide(approval, { decision: 'approve' });
      for (const one of [first, run]) await erased(t, one);
      expect([paid, await homesOf(stack, mark)]).toEqual([[900], []]);
    });

    test.alone("leaves nothing of what a workflow's body has said", async (t, stack) => {
      const mark = randomUUID();
      const { name } = await served(t, {}, async (flow, input) => {
        await flow.sleep(0);
        return input;
      });
      const run = await t.run(name, { input: mark });
      await t.belay.erase({ runId: run.id });
      await erased(t, run);
      expect([run.output, await homesOf(stack, mark)]).toEqual([mark, []]);
    });

    test.alone('takes along the run that resumed it', async (t, stack) => {
      const mark = randomUUID();
      const model = t.model(({ count }) => (count === 1 ? { status: 400 } : { text: 'done' }));
      const failed = await t.run(await t.agent(model), { input: mark });
      const resumed = await t.end(await t.belay.resume(failed.id));
      expect((await t.belay.erase({ runId: failed.id })).items).toHaveLength(2);
      for (const run of [failed, resumed]) await erased(t, run);
      expect(await homesOf(stack, mark)).toEqual([]);
    });
  });

  describe('retention', () => {
    test.alone("erases one tenant's old runs, and in the end their rows", async (t, stack) => {
      const [other, agent] = [await newTenant(stack), await t.agent('echo')];
      const old = await markedRun(t, randomUUID());
      const talk = await t.run(agent, { threadId: 'talk' });
      const foreign = await other.run(await other.agent('echo'));
      const model = t.model(callsThenDone(['refund', { amount: 1 }]));
      const open = await t.start(await t.agent(model, { tools: [REFUND] }));
      await until(async () => (await t.belay.runs()).items.length === 3 && model.requests.length);
      await until(async () => (await t.belay.spend({})).total.costUsd === '0.06');
      expect(await stack.command(['retention', '--days', 7, '--tenant', t.id])).toEqual({
        code: 0,
        output: 'A run is erased 7 days after its end.\n',
      });

      stack.aheadMs += 6 * DAY_MS;
      const young = await t.run(agent, { threadId: 'talk' });
      stack.aheadMs += 2 * DAY_MS;
      await erased(t, old);
      for (const run of [talk, young, open]) expect((await t.belay.get(run.id)).id).toBe(run.id);

      stack.aheadMs += 31 * DAY_MS;
      for (const run of [talk, young]) await erased(t, run);
      expect((await t.api('GET', `/v1/runs/${talk.id}`)).status).toBe(404);
      expect((await other.belay.get(foreign.id)).output).toBe('go');
      const homes = async () =>
        new Set(
          (await homesOf(stack, old.id)).map(
            (line) => Object.values(JSON.parse(`${line.split(',')[0]}}`))[0],
          ),
        );
      await until(async () => !(await homes()).has('erasures'));
      expect([...(await homes())].sort()).toEqual(['audit_contents', 'ledgers', 'runs']);
    });
  });
}
