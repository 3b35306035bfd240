import { defineAgent, tool } from '@belay/sdk';
import { z } from 'zod';
import { callsThenDone, hangs, inTurn, says } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

/** A lead whose model gives each task to `child`, all in one turn. */
async function leadOf(t, child, definition = {}, tasks = ['task']) {
  const model = t.model(callsThenDone(...tasks.map((input) => [child, { input }])));
  const agent = await t.agent(model, { delegates: [child], ...definition });
  const told = () => model.requests.at(-1).results;
  return { agent, model, told, errors: () => told().map((text) => JSON.parse(text).error) };
}

async function refunder(t, amount, definition) {
  const model = t.model(callsThenDone(['refund', { amount }]));
  return { model, agent: await t.agent(model, { tools: [REFUND], ...definition }) };
}

export function teams(test) {
  describe('a team', () => {
    test("runs children in the parent's trace and usage, and tells the model what each is for", async (t) => {
      const child = await t.agent(
        t.model(({ messages }) => ({ text: `re ${messages.at(-1).content}` })),
        { description: 'Checks.' },
      );
      const lead = await leadOf(t, child, {}, ['a', { b: 1 }]);
      const run = await t.run(lead.agent, { user: 'ana' });
      expect([lead.told(), run.usage.costUsd]).toEqual([['re a', 're {"b":1}'], '0.08']);
      expect(lead.model.requests[0].tools[0].function).toMatchObject({
        name: child,
        description: 'Checks.',
        parameters: { required: ['input'] },
      });

      const isChilds = ({ name }) => name === `invoke_agent ${child}`;
      const { spans } = await t.trace(
        run,
        (all) =>
          all.filter(({ name }) => name.startsWith('chat')).length === 4 &&
          all.filter(isChilds).length === 2,
      );
      const nameOf = (id) => spans.find(({ spanId }) => spanId === id).name;
      expect(spans.filter(isChilds).map(({ parentSpanId }) => nameOf(parentSpanId))).toEqual(
        Array(2).fill(`execute_tool ${child}`),
      );
      const children = await until(async () => {
        const { items } = await t.belay.runs({ parentRunId: run.id });
        return items.length === 2 && items;
      });
      expect(children).toMatchObject(
        Array(2).fill({ agent: child, user: 'ana', traceId: run.traceId }),
      );
      await t.spend({ groupBy: 'user' }, ([item]) => item?.costUsd === '0.08');
    });

    test("shows a child's approval on the first run, and the child goes on from it with one effect", async (t) => {
      const paid = t.pay();
      const child = await refunder(t, 900, { policy: [OVER_500] });
      const middle = await leadOf(t, child.agent);
      const lead = await leadOf(t, middle.agent);
      const run = await t.start(lead.agent);
      const [approval] = await t.pending(run);
      expect(approval).toMatchObject({
        agent: child.agent,
        via: [{ runId: run.id, agent: lead.agent }, { agent: middle.agent }],
      });
      expect(await t.waitFor(run, 'approval')).toMatchObject({
        approvalId: approval.id,
        runId: approval.runId,
      });
      expect((await t.belay.get(run.id)).status).toBe('waiting');
      const { usage } = await t.belay.result(run, { onApproval: () => ({ decision: 'approve' }) });
      expect([paid, child.model.requests.length, usage.costUsd]).toEqual([[900], 2, '0.12']);
    });

    test("binds children, and an operator's change for them, by the parent's rules", async (t) => {
      const paid = t.pay();
      const policy = [{ tool: 'refund', when: 'args.amount > 1000', action: 'deny' }, OVER_500];
      const bold = await refunder(t, 4000, { policy: [{ tool: '*', action: 'allow' }] });
      const lead = await leadOf(t, (await leadOf(t, bold.agent)).agent, { policy });
      await t.run(lead.agent);
      expect(JSON.parse(bold.model.requests[1].results[0]).error).toEqual({
        code: 'denied',
        message: expect.stringContaining(`of ${lead.agent} denies`),
      });

      const run = await t.start(
        (await leadOf(t, (await refunder(t, 900)).agent, { policy })).agent,
      );
      const [approval] = await t.pending(run);
      expect(
        (await t.decide(approval, { decision: 'modify', arguments: { amount: 2000 } })).status,
      ).toBe(422);
      await t.decide(approval, { decision: 'reject', reason: 'No.' });
      expect([(await t.end(run)).output, paid]).toEqual(['done', []]);
    });

    test('puts the call of a delegate through the gate and its limits', async (t) => {
      const child = await t.agent('echo');
      const limits = [{ tool: child, max: 1 }];
      const lead = await leadOf(
        t,
        child,
        { limits, policy: [{ tool: child, when: 'args.input == "c"', action: 'deny' }] },
        ['a', 'a', 'c'],
      );
      await t.run(lead.agent);
      expect(
        lead
          .told()
          .map((text) => text.match(/^a$|limit_exceeded|denied/)[0])
          .sort(),
      ).toEqual(['a', 'denied', 'limit_exceeded']);
    });

    test("keeps children that call side by side under the parent's cap, and its agent's budget", async (t) => {
      const usage = { input: 10, output: 1000 };
      const model = t.model(() => ({ text: 'ok', usage }));
      const child = await t.agent(model, { maxOutputTokens: 1000 });
      const lead = await leadOf(t, child, { budget: { tokens: 5000 } }, [
        ...'abcdefghijklmnopqrst',
      ]);
      await t.belay.saveBudget('lead', { usd: '1000', scope: { agent: lead.agent } });
      const run = await t.run(lead.agent);
      expect([model.requests.length, run.error.code, run.usage.costUsd]).toEqual([
        4,
        'budget_exceeded',
        '4.06',
      ]);
      expect((await t.settled('lead')).spentUsd).toBe('4.06');
    });

    test('cancels all below a run before that ends', async (t) => {
      const slow = t.model(hangs);
      const gated = await refunder(t, 900, { policy: [OVER_500] });
      const delegates = [await t.agent(slow), (await leadOf(t, gated.agent)).agent];
      const run = await t.start(
        await t.agent(t.model(callsThenDone(...delegates.map((name) => [name, { input: 'x' }]))), {
          delegates,
        }),
      );
      const [approval] = await t.pending(run);
      await until(() => slow.requests.length);
      await t.belay.cancel(run);
      expect(await t.end(run)).toMatchObject({
        status: 'cancelled',
        usage: { estimatedUsd: expect.any(String) },
      });
      expect([
        (await t.belay.get(approval.runId)).status,
        (await t.belay.approval(approval.id)).status,
      ]).toEqual(['cancelled', 'withdrawn']);
    });

    test('limits depth and fan-out', async (t) => {
      const model = t.model(callsThenDone(['deep', { input: 'x' }]));
      await t.agent(model, { name: 'deep', delegates: ['deep'], team: { maxDepth: 2 } });
      await t.run('deep');
      expect([model.requests.length, model.requests[3].results[0]]).toEqual([
        6,
        expect.stringContaining('team.maxDepth'),
      ]);

      const lead = await leadOf(t, await t.agent('echo'), { team: { maxChildren: 2 } }, [
        'a',
        'b',
        'c',
      ]);
      await t.run(lead.agent);
      expect(lead.told()).toEqual(['a', 'b', expect.stringContaining('team.maxChildren')]);
    });

    test('tells the parent how a child failed and what it had done, and resumes no child', async (t) => {
      t.pay();
      const model = t.model(
        inTurn([['refund', { amount: 5 }]], { text: 'No.', finish: 'refused' }),
      );
      const lead = await leadOf(t, await t.agent(model, { tools: [REFUND] }));
      const run = await t.run(lead.agent);
      expect(lead.errors()).toEqual([
        {
          code: 'tool_failed',
          cause: 'model_refused',
          message: expect.stringContaining('calls of refund took effect'),
        },
      ]);
      const { childRunId } = (await t.events(run)).find(
        ({ type }) => type === 'tool.finished',
      ).data;
      expect((await t.api('POST', `/v1/runs/${childRunId}/resume`)).status).toBe(409);
    });

    test('asks an operator, and not the model, when a child ends with a result lost', async (t) => {
      const lead = await leadOf(
        t,
        (await refunder(t, 5, { tools: [{ ...REFUND, leaseSeconds: 2 }] })).agent,
      );
      const run = await t.start(lead.agent);
      await t.belay.cancel((await t.claimOne()).runId);
      const question = await until(async () =>
        (await t.pending(run)).find(({ runId }) => runId === run.id),
      );
      await t.decide(question, { decision: 'succeeded', result: 'It paid.' });
      expect([(await t.end(run)).usage.costUsd, lead.told()]).toEqual(['0.06', ['It paid.']]);
    });

    test('starts no second child on a retry, once an operator has said that the first succeeded', async (t) => {
      const child = await refunder(t, 5, { tools: [{ ...REFUND, leaseSeconds: 2 }] });
      const task = [[child.agent, { input: 'task' }]];
      const model = t.model(inTurn(task, { text: 'No JSON.' }, task, { text: '{}' }));
      const output = { schema: { type: 'object' } };
      const run = await t.start(await t.agent(model, { delegates: [child.agent], output }));
      await t.belay.cancel((await t.claimOne()).runId);
      const question = await until(async () =>
        (await t.pending(run)).find(({ runId }) => runId === run.id),
      );
      const paid = t.pay();
      await t.decide(question, { decision: 'succeeded', result: 'It paid.' });
      expect([(await t.end(run)).output, paid]).toEqual([{}, []]);
      expect(child.model.requests).toHaveLength(1);
    });

    test("passes a child's question up, and its answer down", async (t) => {
      const model = t.model(callsThenDone(['belay_ask_user', { question: 'Sure?' }]));
      const run = await t.start(
        (await leadOf(t, await t.agent(model, { waits: { ask: true } }))).agent,
      );
      const { questionId } = await t.waitFor(run, 'question');
      const stranger = await t.run(await t.agent('echo'));
      expect(
        (await t.api('POST', `/v1/runs/${stranger.id}/answers`, { questionId, answer: 'no' }))
          .status,
      ).toBe(404);
      await t.belay.answer(run, questionId, 'yes');
      expect([(await t.end(run)).output, model.requests[1].results]).toEqual(['done', ['yes']]);
    });

    test("holds children while their parent's agent is paused", async (t) => {
      const child = await refunder(t, 900, { policy: [OVER_500] });
      const lead = await leadOf(t, child.agent);
      const [run, paid] = [await t.start(lead.agent), t.pay()];
      const [approval] = await t.pending(run);
      const pause = (await t.api('POST', '/v1/pauses', { agent: lead.agent })).body;
      await t.decide(approval, { decision: 'approve' });
      await t.waitFor(run, 'pause');
      expect(paid).toEqual([]);
      await t.api('DELETE', `/v1/pauses/${pause.id}`);
      expect([(await t.end(run)).output, paid]).toEqual(['done', [900]]);
    });

    test("counts its children's calls against the parent's limit", async (t) => {
      const paid = t.pay();
      const child = await t.agent(t.model(callsThenDone(['refund', { amount: 600 }])), {
        tools: [REFUND],
      });
      const limits = [{ tool: 'refund', sum: 'args.amount', max: 1500 }];
      const lead = await t.workflow([{ agent: child }, { agent: child }], {
        limits,
        tools: [REFUND],
      });
      for (let i = 0; i < 2; i++) await t.run(lead);
      expect(paid).toEqual([600, 600]);
    });

    test("keeps personal data from a child's model, and is erased as a whole", async (t) => {
      const inner = t.model(({ messages }) => ({ text: messages.at(-1).content }));
      const child = await t.agent(inner);
      const outer = t.model(({ messages, results }) =>
        results[0]
          ? { text: results[0] }
          : { calls: [[child, { input: messages.at(-1).content }]] },
      );
      const run = await t.run(await t.agent(outer, { delegates: [child], pii: true }), {
        input: 'ana@example.com',
      });
      expect(JSON.stringify([inner.requests, outer.requests])).not.toContain('ana@');
      expect(run.output).toBe('ana@example.com');

      const { childRunId } = (await t.events(run)).find(
        ({ type }) => type === 'tool.finished',
      ).data;
      await t.api('POST', '/v1/erasures', { runId: run.id });
      await until(
        async () => (await t.api('GET', `/v1/erasures/${childRunId}`)).body.status === 'erased',
      );
    });

    test('lets a key that is held to some agents reach no other through a delegate', async (t) => {
      await t.agent('echo', { name: 'vault' });
      const dev = await t.person('dev', ['developer'], { agents: ['mine'] });
      const { body } = await dev.api('PUT', '/v1/agents/mine', {
        name: 'mine',
        models: ['echo'],
        delegates: ['vault'],
      });
      expect(body.errors).toEqual([
        { path: 'delegates[0]', message: 'There is no agent "vault". Save it first.' },
      ]);
    });

    test('is saved and served as a whole by the SDK', async (t) => {
      const look = tool({ name: 'look', input: z.object({}), run: () => 'seen' });
      const scout = defineAgent({
        name: 'scout',
        models: [t.model(callsThenDone(['look', {}])).name],
        tools: [look],
      });
      const model = t.model(({ results }) =>
        results[0] ? says(results[0])() : { calls: [['scout', { input: 'x' }]] },
      );
      const { output } = await t.belay.run(
        defineAgent({ name: 'lead', models: [model.name], delegates: [scout] }),
        'go',
      );
      await t.belay.close();
      expect(output).toBe('done');
    });
  });
}
