import { callsThenDone, says } from '../support/provider.ts';
import { REFUND } from '../support/tenant.ts';
import { times, until } from '../support/waiting.ts';

const BAD_KEY = { status: 401 };

export function resume(test) {
  describe('resume', () => {
    test('starts one new run, which repeats no finished step', async (t) => {
      const replies = [{ calls: [['refund', { amount: 5 }]] }, BAD_KEY, { text: 'done' }];
      const model = t.model(({ count }) => replies[count - 1]);
      const paid = t.pay();
      const agent = await t.agent(model, { tools: [REFUND] });
      const failed = await t.run(agent, { user: 'ann', labels: { team: 'a' } });
      await t.agent('echo', { name: agent });

      const answers = await times(4, () => t.api('POST', `/v1/runs/${failed.id}/resume`));
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 201]);
      expect(new Set(answers.map(({ body }) => body.id)).size).toBe(1);
      expect(await t.end(answers[0].body)).toMatchObject({
        output: 'done',
        resumedFrom: failed.id,
        agentVersion: 1,
        user: 'ann',
        labels: { team: 'a' },
        usage: { costUsd: '0.02' },
      });
      expect([paid, model.requests[2].messages]).toEqual([[5], model.requests[1].messages]);
      expect(await t.belay.get(failed.id)).toEqual(failed);
      const { body: first } = await t.api('GET', `/v1/agents/${agent}?version=1`);
      expect(first.definition.models).toEqual([model.name]);
    });

    async function timedOutInRefund(t, tool) {
      const model = t.model(callsThenDone(['refund', { amount: 5 }]));
      const tools = [{ ...REFUND, ...tool }];
      const run = await t.start(await t.agent(model, { tools, maxActiveSeconds: 5 }));
      const call = await t.claimOne();
      await t.overrun(call);
      expect((await t.end(run)).error.code).toBe('timeout');
      return { model, call, resumed: await t.belay.resume(run.id) };
    }

    test('hands an open idempotent call out again under the same key', async (t) => {
      const { model, call, resumed } = await timedOutInRefund(t, {
        idempotent: true,
        oncePer: 'args.amount',
      });
      const again = await t.claimOne();
      expect([again.idempotencyKey, again.runId]).toEqual([call.idempotencyKey, resumed.id]);
      await t.settle(again, { result: 'paid' });
      expect([(await t.end(resumed)).output, model.requests.length]).toEqual(['done', 2]);
    });

    test('asks an operator about any other call that may have happened', async (t) => {
      const { resumed } = await timedOutInRefund(t);
      expect(await t.pending(resumed)).toMatchObject([{ kind: 'outcome_unknown', tool: 'refund' }]);
      expect(await t.claim()).toEqual([]);
    });

    for (const [decision, next] of [
      [{ decision: 'failed', reason: 'Nothing was paid.' }, 'paid'],
      [{ decision: 'succeeded', result: 'paid' }, 'already_done'],
    ]) {
      test(`counts a call in doubt by the decision "${decision.decision}"`, async (t) => {
        const { model, resumed } = await timedOutInRefund(t, { oncePer: 'args.amount' });
        await t.decide((await t.pending(resumed))[0], decision);
        await t.end(resumed);
        t.pay();
        for (const told of [next, 'already_done']) {
          await t.run(resumed.agent);
          expect(model.requests.at(-1).results.join()).toContain(told);
        }
      });
    }

    test("counts the failed run's spend against the cap, which a new version can raise", async (t) => {
      const usage = { input: 500, output: 100 };
      const model = t.model((sent) => ({
        ...callsThenDone(['refund', { amount: 1 }])(sent),
        usage,
      }));
      t.pay();
      const capped = (usd, name) => t.agent(model, { ...name, tools: [REFUND], budget: { usd } });
      const failed = await t.run(await capped('1.50'));
      const again = await t.end(await t.belay.resume(failed.id));
      expect([again.error.message, model.requests.length]).toEqual([failed.error.message, 1]);

      await capped('9', { name: failed.agent });
      expect(await t.end(await t.belay.resume(again.id))).toMatchObject({
        output: 'done',
        agentVersion: 1,
      });
    });

    test('refuses a run that has not failed', async (t) => {
      const run = await t.run(await t.agent('echo'));
      await expect(t.belay.resume(run.id)).rejects.toMatchObject({ code: 'conflict' });
      await expect(t.belay.resume('nobody')).rejects.toMatchObject({ code: 'not_found' });
    });

    test('resumes all that match a filter, each once', async (t) => {
      let reply = BAD_KEY;
      const agent = await t.agent(t.model(() => reply));
      const poor = await t.agent(t.model(says('hi')), { budget: { usd: '0' } });
      const failed = await times(7, (i) => t.run(agent, { labels: { team: i < 5 ? 'a' : 'b' } }));
      await t.run(poor, { labels: { team: 'a' } });
      reply = { text: 'back' };
      const idsOf = (items) => items.map(({ resumedFrom, id }) => resumedFrom ?? id).sort();

      const filter = { errorCode: 'model_request_rejected', labels: { team: 'a' } };
      expect(await t.belay.resumeAll({ ...filter, to: '2001-01-01' })).toEqual([]);
      await until(
        async () => (await t.belay.runs({ status: 'failed' })).items.length >= failed.length,
      );
      const { body: page } = await t.api('POST', '/v1/runs/resume', { ...filter, limit: 2 });
      const resumed = [...page.items, ...(await t.belay.resumeAll(filter))];
      expect([page.items.length, idsOf(resumed)]).toEqual([2, idsOf(failed.slice(0, 5))]);
      expect(idsOf(await t.belay.resumeAll({ agent }))).toEqual(idsOf(failed.slice(5)));
      for (const run of resumed) expect((await t.end(run)).output).toBe('back');
    });
  });
}
