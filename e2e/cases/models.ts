import { hangs, PROVIDER_KEY, says } from '../support/provider.ts';
import { REFUND } from '../support/tenant.ts';
import { times, until } from '../support/waiting.ts';

export function models(test) {
  describe('models', () => {
    test('sends instructions and input, and never the context', async (t) => {
      const model = t.model(says('hello'), 'openai-chat');
      const agent = await t.agent(model, { instructions: 'Be kind.' });
      await t.run(agent, { input: { order: 7 }, context: { secret: 'hidden' } });
      const [{ messages, headers, ...rest }] = model.requests;
      expect(messages).toEqual([
        { role: 'system', content: 'Be kind.' },
        { role: 'user', content: '{"order":7}' },
      ]);
      expect([headers.authorization, rest.max_completion_tokens]).toEqual([
        `Bearer ${PROVIDER_KEY}`,
        100,
      ]);
      expect(JSON.stringify(rest)).not.toContain('hidden');
    });

    test('carries a run with parallel calls from one vendor to the other', async (t) => {
      const calls = [
        ['refund', { amount: 1 }],
        ['refund', 'not json'],
      ];
      const first = t.model(({ count }) => (count === 1 ? { calls } : { status: 529 }));
      const usage = { input: 10, output: 10 };
      const second = t.model(() => ({ text: 'done', usage }), 'anthropic');
      t.pay();
      const run = await t.run(
        await t.agent([first, second], { instructions: 'Be kind.', tools: [REFUND] }),
      );
      expect(run).toMatchObject({ output: 'done', usage: { inputTokens: 20, costUsd: '0.04' } });

      const [{ system, messages, tools, max_tokens }] = second.requests;
      const [, uses, results] = messages.map(({ content }) => content);
      expect([system, max_tokens, tools[0].input_schema]).toEqual([
        'Be kind.',
        100,
        REFUND.inputSchema,
      ]);
      expect(uses.map(({ id, input }) => [/^\w{9}$/.test(id), input])).toEqual([
        [true, { amount: 1 }],
        [true, {}],
      ]);
      expect(results.map((one) => [one.tool_use_id, one.is_error])).toEqual([
        [uses[0].id, false],
        [uses[1].id, true],
      ]);
      expect(first.requests[0].headers.authorization).toBeUndefined();
    });

    test('gives tools with awkward names aliases, and maps them back', async (t) => {
      const names = ['a.b', 'a_b', 'x'.repeat(100)];
      const model = t.model(
        ({ count, tools }) =>
          count > 1 ? { text: 'done' } : { calls: tools.map(({ name }) => [name, {}]) },
        'anthropic',
      );
      const run = await t.start(await t.agent(model, { tools: names.map((name) => ({ name })) }));
      const claimed = await times(3, () => t.claimOne({ tools: names }));
      expect(claimed.map(({ tool }) => tool).sort()).toEqual(names);
      const offered = model.requests[0].tools.map(({ name }) => name);
      expect([offered[1], offered.every((name) => /^[\w-]{1,64}$/.test(name))]).toEqual([
        'a_b',
        true,
      ]);
      await Promise.all(claimed.map((call) => t.settle(call, { result: null })));
      expect((await t.end(run)).output).toBe('done');
    });

    test('stops the chain at a bad request, and keeps the key out of the record', async (t) => {
      const body = { error: { message: `Bad prompt for ${PROVIDER_KEY}.` } };
      const [first, second] = [
        t.model(() => ({ status: 400, body }), 'openai'),
        t.model(says('hello')),
      ];
      const run = await t.run(await t.agent([first, second]));
      expect(run.error).toEqual({
        code: 'model_request_rejected',
        message: expect.stringContaining('Bad prompt'),
      });
      expect([first.requests.length, second.requests.length]).toEqual([1, 0]);
      const trace = await t.trace(run, (spans) => spans.length === 4);
      expect(JSON.stringify([run, await t.events(run), trace])).not.toContain(PROVIDER_KEY);
    });

    test('charges a timeout and a cut connection at their worst case, and goes on to the next model', async (t) => {
      const chain = [
        t.model(hangs, 'impatient'),
        t.model(() => ({ cut: true }), 'impatient'),
        t.model(says('hello'), 'whole-plain'),
      ];
      const run = await t.run(await t.agent(chain));
      const { spans } = await t.trace(run, (found) => found.length === 8);
      const held = Number(spans.find(({ name }) => name === 'hold').attributes['belay.held_usd']);
      expect(run.output).toBe('hello');
      expect(Number(run.usage.estimatedUsd)).toBeCloseTo(2 * held, 9);
      expect(Number(run.usage.costUsd)).toBeCloseTo(2 * held + 0.02, 9);
      expect(
        spans.filter(({ service }) => service === 'llm-router').map(({ name }) => name),
      ).toEqual(chain.map(({ name }) => `chat ${name}`));
    });

    test('estimates a reply that reports no usage', async (t) => {
      const { usage } = await t.run(await t.agent(t.model(() => ({ text: 'hello', usage: null }))));
      expect(usage).toMatchObject({ outputTokens: 100, estimatedUsd: usage.costUsd });
      // One message without tools is framed by fewer than 256 tokens.
      expect(usage.inputTokens).toBeLessThan(256);
    });

    test('waits out an outage, which does not count as active time', async (t) => {
      const model = t.model(({ count }) => (count <= 2 ? { status: 503 } : { text: 'back' }));
      const run = await t.run(await t.agent(model, { maxTurns: 1 }));
      expect(run.output).toBe('back');
      expect((await t.events(run)).filter(({ type }) => type === 'outage.waiting')).toHaveLength(2);
    });

    test('gives up on an outage after waitForModelsSeconds', async (t) => {
      const run = await t.run(
        await t.agent(
          t.model(() => ({ status: 429 })),
          { waitForModelsSeconds: 1 },
        ),
      );
      expect(run.error).toEqual({
        code: 'models_unavailable',
        message: expect.stringContaining('Raise'),
      });
    });

    test('stops at maxTurns, and runs no tool whose result no turn would read', async (t) => {
      const model = t.model(({ count }) => ({ calls: [['refund', { amount: count }]] }));
      const paid = t.pay();
      const run = await t.run(await t.agent(model, { tools: [REFUND], maxTurns: 3 }));
      expect([run.error.code, model.requests.length, paid]).toEqual(['max_turns', 3, [1, 2]]);
    });

    test('cuts a model call at maxActiveSeconds', async (t) => {
      const model = t.model(hangs);
      expect((await t.run(await t.agent(model, { maxActiveSeconds: 1 }))).error.code).toBe(
        'timeout',
      );
      await until(() => model.requests.every(({ isClosed }) => isClosed));
    });

    test('aborts a model call on cancel, and charges an estimate', async (t) => {
      const model = t.model(hangs);
      const run = await t.start(await t.agent(model));
      await until(() => model.requests.length > 0);
      await t.belay.cancel(run.id);
      const ended = await t.end(run);
      expect(ended).toMatchObject({
        status: 'cancelled',
        error: null,
        usage: { estimatedUsd: ended.usage.costUsd },
      });
      expect(await t.belay.cancel(run.id)).toEqual(ended);
      await until(() => model.requests[0].isClosed);
    });

    test('runs no tool from a reply that was cut, and marks a cut answer', async (t) => {
      const model = t.model(({ count }) => ({
        finish: 'cut',
        ...(count === 1 ? { calls: [['refund', { amount: 4 }]] } : { text: 'Half a' }),
      }));
      const paid = t.pay();
      const run = await t.run(await t.agent(model, { tools: [REFUND] }));
      expect([run, paid]).toMatchObject([{ output: 'Half a', truncated: true }, []]);
    });

    test('fails a run whose model refuses', async (t) => {
      const model = t.model(() => ({ finish: 'refused' }), 'anthropic');
      expect((await t.run(await t.agent(model))).error.code).toBe('model_refused');
    });

    test('sends a long transcript whole, though it is kept in segments', async (t) => {
      const script = ({ results }) =>
        results.length < 4 ? { calls: [['refund', { amount: results.length }]] } : { text: 'done' };
      const model = t.model(script);
      const run = await t.start(
        await t.agent(model, { tools: [REFUND], toolResults: { maxCharacters: 1_000_000 } }),
      );
      const results = [20_000, 20_000, 10, 1_000_000].map((size, i) => `${i}`.repeat(size));
      for (const result of results) await t.settle(await t.claimOne(), { result });
      expect((await t.end(run)).output).toBe('done');
      expect(model.requests.at(-1).results.join() === results.join()).toBe(true);
    });

    test('keeps many calls to one model open at once', async (t) => {
      const model = t.model(() => until(() => model.requests.length === 200).then(says('hello')));
      const agent = await t.agent(model);
      const runs = await times(200, () => t.run(agent));
      expect(new Set(runs.map(({ output }) => output))).toEqual(new Set(['hello']));
    });

    test('echoes on the scripted provider, at no cost', async (t) => {
      const run = await t.run(await t.agent('echo', { budget: { usd: '0' } }), { input: 'ping' });
      expect(run).toMatchObject({ output: 'ping', usage: { costUsd: '0.00' } });
    });
  });
}
