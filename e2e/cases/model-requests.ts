import { file, tool } from '@belay/sdk';
import { z } from 'zod';
import { png } from '../support/files.ts';
import { FORMATS } from '../support/model-kinds.ts';
import { callsThenDone, hangs, inTurn, says } from '../support/provider.ts';
import { REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const received = (...models) =>
  models.flatMap(({ requests }) =>
    requests.map((seen) => Object.fromEntries(seen.fields.map((field) => [field, seen[field]]))),
  );

async function rebuilt(t, ...runs) {
  const [bodies, purposes] = [[], []];
  for (const run of runs) {
    for (const { number } of (await t.belay.modelCalls(run)).items) {
      const { model, prompt, purpose } = await t.belay.modelRequest(run, { call: number });
      bodies.push((await t.belay.requestBody({ model, prompt })).body);
      purposes.push(purpose);
    }
  }
  return { bodies, purposes, to: ({ id }) => bodies.filter(({ model }) => model === id) };
}

export function modelRequests(test) {
  describe("a model's request", () => {
    for (const kind of FORMATS.map((format) => `tuned-${format}`))
      test(`is rebuilt as ${kind} got it, with reasoning, a long result and a repair`, async (t) => {
        const tools = [tool({ name: 'read.page', input: z.object({}), run: () => 'A page.' })];
        t.serve(tools);
        const first = { thinking: 'Hm.', calls: [['read_page', {}]] };
        const model = t.model(inTurn(first, 'no JSON', '{"ok":true}'), kind);
        const output = { schema: { type: 'object', properties: { ok: { type: 'boolean' } } } };
        const agent = await t.agent(model, { instructions: 'Read.', tools, output });
        const run = await t.run(agent, {
          input: 'go'.padEnd(300_000, '.'),
          budget: { usd: '9000' },
        });
        const { bodies, purposes } = await rebuilt(t, run);
        expect(purposes).toEqual(['turn', 'turn', 'repair']);
        expect(bodies).toEqual(received(model));
        expect(JSON.stringify(bodies)).not.toMatch(/sk-provider|x-team/);
      });

    test("has a thread's history as it was then, and its summaries", async (t) => {
      const [model, summarizer] = [t.model(says('ok')), t.model(says('In short.'))];
      const compaction = { afterTokens: 1200, models: [summarizer.name] };
      const agent = await t.agent(model, { compaction });
      const runs = [];
      for (let i = 0; i < 6; i++)
        runs.push(await t.run(agent, { threadId: 't', input: `${i}`.padEnd(1000, '.') }));
      const { to, purposes } = await rebuilt(t, ...runs);
      expect(purposes).toContain('summary');
      expect([to(model), to(summarizer)]).toEqual([received(model), received(summarizer)]);

      await t.belay.erase({ runId: runs[0].id });
      const read = (run) => t.api('GET', `/v1/runs/${run.id}/model-request`);
      await until(async () => (await read(runs[1])).status === 404);
      expect((await read(runs[1])).text).toContain('earlier run of its thread, which was erased');
      expect((await read(runs[0])).status).toBe(404);
    });

    test("has a critic's aside", async (t) => {
      const verdict = (word) => JSON.stringify({ verdict: word, critique: 'Say more.' });
      const [model, critic] = [
        t.model(says('ok')),
        t.model(inTurn(verdict('fail'), verdict('pass'))),
      ];
      const critique = { models: [critic.name], criteria: 'It is long.' };
      const run = await t.run(await t.agent(model, { strategy: 'reflexion', critique }));
      const { to, purposes } = await rebuilt(t, run);
      expect(purposes).toEqual(['turn', 'aside', 'turn', 'aside']);
      expect([to(model), to(critic)]).toEqual([received(model), received(critic)]);
    });

    test('has its context blocks, and placeholders for personal data', async (t) => {
      const model = t.model(callsThenDone(['refund', { amount: 1 }]));
      t.pay();
      const contextBlocks = [{ name: 'clock', tool: 'clock' }];
      const agent = await t.agent(model, { tools: [REFUND], contextBlocks, pii: {} });
      const run = await t.start(agent, { input: 'I am jane@example.com' });
      for (const result of ['noon', 'night, says bob@example.com'])
        await t.settle(await t.claimOne({ tools: ['clock'] }), { result });
      const { bodies } = await rebuilt(t, await t.end(run));
      expect(bodies).toEqual(received(model));
      expect(JSON.stringify(bodies[1])).toMatch(/night, says \[EMAIL/);
      expect(JSON.stringify(bodies)).not.toContain('@example.com');
    });

    test('is rebuilt for a failed call, its resume and a fork', async (t) => {
      t.pay();
      const refused = { status: 400, body: { error: { message: 'No.' } } };
      const model = t.model(inTurn([['refund', { amount: 1 }]], refused, 'done', 'forked'));
      const failed = await t.run(await t.agent(model, { tools: [REFUND] }));
      const resumed = await t.end(await t.belay.resume(failed));
      const { seq, status } = await t.belay.modelRequest(failed);
      const fork = await t.end(await t.belay.fork(failed, { seq, instructions: 'New.' }));
      expect([status, fork.output]).toEqual(['failed', 'forked']);
      expect((await rebuilt(t, failed, resumed, fork)).bodies).toEqual(received(model));
    });

    test("names the model that answered, and has a file's id for its bytes", async (t) => {
      const [down, model] = [
        t.model(() => ({ status: 503 }), 'openai'),
        t.model(says('ok'), 'anthropic'),
      ];
      const photo = file('a.png', png(2));
      const run = await t.run(await t.agent([down, model]), { input: photo });
      const { model: name, prompt } = await t.belay.modelRequest(run);
      const sent = JSON.stringify(received(model));
      expect([name, sent]).toEqual([model.name, expect.stringContaining(photo.data)]);
      expect(JSON.stringify((await rebuilt(t, run)).bodies)).toBe(
        sent.replace(photo.data, `(file ${prompt.entries[1].files[0].id})`),
      );
    });

    test('can be read while it is open, by a developer alone', async (t) => {
      const model = t.model(hangs);
      const run = await t.start(await t.agent(model));
      await until(() => model.requests.length === 1);
      expect((await rebuilt(t, run)).bodies).toEqual(received(model));
      const path = `/v1/runs/${run.id}/model-request`;
      expect((await t.api('GET', path)).body).toMatchObject({ number: 1, status: 'open' });
      expect((await t.api('GET', `${path}?call=2`)).text).toContain('Give a number from 1 to 1.');
      const others = await t.person('others', ['viewer', 'caller', 'approver']);
      expect((await others.api('GET', path)).status).toBe(403);
      await t.belay.cancel(run);
    });
  });
}
