import { tool } from '@belay/sdk';
import { z } from 'zod';
import { callsThenDone, says } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { latch, times, until } from '../support/waiting.ts';

const textsOf = ({ messages }) =>
  messages.filter(({ role }) => role !== 'system').map(({ content }) => content);
const lastText = (request) => textsOf(request).at(-1);
const echo = (request) => ({ text: `re ${lastText(request)}` });
const on = (threadId, input, more) => ({ threadId, input, ...more });

export function threads(test) {
  describe('a thread', () => {
    test("gives each run the history under its own agent's instructions, and no other thread's", async (t) => {
      const model = t.model(echo);
      const [first, second] = await times(2, (i) => t.agent(model, { instructions: `Be ${i}.` }));
      const long = 'x'.repeat(140_000);
      await t.run(first, on('a', long));
      await t.run(first, on('b', 'elsewhere'));
      await t.run(await t.agent(model, { thread: { history: false } }), on('a', 'aside'));
      expect(textsOf(model.requests.at(-1))).toEqual(['aside']);
      const run = await t.run(second, on('a', 'two'));
      expect(model.requests.at(-1).messages.map(({ content }) => content)).toEqual([
        'Be 1.',
        long,
        `re ${long}`,
        'two',
      ]);
      expect([run.threadId, (await t.api('GET', '/v1/threads/a')).body]).toMatchObject([
        'a',
        { activeRunId: null, queuedRunIds: [], usage: { costUsd: '0.06' } },
      ]);
      await until(async () => (await t.belay.runs({ threadId: 'a' })).items.length === 3);
    });

    test('queues in order, and passes over a run that is cancelled in line', async (t) => {
      const open = latch();
      const model = t.model((request) => open.then(() => echo(request)));
      const agent = await t.agent(model);
      const runs = [];
      for (let i = 0; i < 6; i++) runs.push(await t.start(agent, on('a', `${i}`)));
      expect(runs[5].waitingFor).toEqual([{ kind: 'thread' }]);
      expect((await t.belay.cancel(runs[2].id)).status).toBe('cancelled');
      open.open();
      await t.end(runs[5]);
      expect(textsOf(model.requests.at(-1)).join()).toBe('0,re 0,1,re 1,3,re 3,4,re 4,5');
    });

    test('refuses by choice while it is busy, and never once its run has ended', async (t) => {
      const open = latch();
      const agent = await t.agent(
        t.model(() => open.then(says('ok'))),
        { thread: { whenBusy: 'refuse' } },
      );
      const first = await t.start(agent, on('a', 'one'));
      const [refused, queued] = [
        await t.start(agent, on('a', 'two')),
        await t.start(agent, on('a', 'three', { whenBusy: 'queue' })),
      ];
      expect(refused.error).toEqual({
        code: 'thread_busy',
        message: expect.stringContaining(first.id),
      });
      open.open();
      await t.end(queued);
      for (let i = 0; i < 10; i++)
        expect((await t.run(agent, on('a', 'more'))).status).toBe('completed');
    });

    for (const kind of ['mistral', 'anthropic', 'openai'])
      test(`closes every call of a run that stopped, for ${kind}`, async (t) => {
        const model = t.model(
          ({ count }) =>
            count < 4
              ? { thinking: 'Hm.', calls: [['refund', { amount: count * 300 }]] }
              : { text: 'ok' },
          kind,
        );
        const agent = await t.agent(model, { tools: [REFUND], policy: [OVER_500] });
        const paid = t.pay();
        const cancelled = await t.start(agent, on('a', 'one'));
        await t.pending(cancelled);
        await t.belay.cancel(cancelled.id);
        expect((await t.run(agent, on('a', 'two', { maxTurns: 1 }))).error.code).toBe('max_turns');
        expect((await t.run(agent, on('a', 'three'))).output).toBe('ok');
        const withdrawn = expect.stringContaining('withdrawn');
        expect([paid, model.requests.at(-1).results]).toEqual([
          [300],
          ['paid', withdrawn, withdrawn],
        ]);
      });

    test('is not blocked by a message that the provider refuses', async (t) => {
      const model = t.model((request) =>
        lastText(request) === 'bad' ? { status: 400 } : echo(request),
      );
      const agent = await t.agent(model);
      expect((await t.run(agent, on('a', 'bad'))).error.code).toBe('model_request_rejected');
      await t.run(agent, on('a', 'good'));
      expect(textsOf(model.requests.at(-1))).toEqual(['good']);
    });

    test('shares a cap among its runs, and holds the history against it', async (t) => {
      const model = t.model(() => ({ text: 'ok', usage: { input: 100, output: 100 } }));
      const agent = await t.agent(model, { thread: { budget: { tokens: 1000 } } });
      const runs = await Promise.all(
        (await times(6, () => t.start(agent, on('a', 'go')))).map(t.end),
      );
      const refused = runs.filter(({ error }) => error);
      expect([model.requests.length, refused.length]).toEqual([3, 3]);
      expect(refused[0].error.message).toMatch(/^The thread's cap is 1000 tokens. It has used 600/);
      expect((await t.run(agent, on('b', 'go'))).status).toBe('completed');
    });

    test('takes a resumed run back, unless it has gone on', async (t) => {
      let isDown = true;
      const script = callsThenDone(['refund', { amount: 5 }]);
      const model = t.model((request) => {
        if (lastText(request) === 'hello') return { text: 'hi' };
        return isDown && lastText(request) === 'paid' ? { status: 400 } : script(request);
      });
      const [agent, paid] = [await t.agent(model, { tools: [REFUND] }), t.pay()];
      await t.run(agent, on('a', 'hello'));
      const [failed, overtaken] = [
        await t.run(agent, on('a', 'pay')),
        await t.run(agent, on('b', 'pay')),
      ];
      await t.run(agent, on('b', 'hello'));
      const again = await t.end(await t.belay.resume(failed.id));
      isDown = false;
      expect((await t.end(await t.belay.resume(again.id))).output).toBe('done');
      expect((await t.end(await t.belay.resume(overtaken.id))).error.code).toBe('thread_conflict');
      await t.run(agent, on('a', 'hello'));
      expect([textsOf(model.requests.at(-1)).filter(Boolean), paid]).toEqual([
        ['hello', 'hi', 'pay', 'paid', 'done', 'hello'],
        [5, 5],
      ]);
    });

    test('lets a later run read on in its last 200 large results', async (t) => {
      const long = tool({
        name: 'long',
        input: z.object({ n: z.number() }),
        run: ({ n }) => String(n).padStart(150),
      });
      const model = t.model((request) => {
        const calls = Array.from({ length: 67 }, (_, n) => ['long', { n }]);
        if (lastText(request) === 'fetch') return { calls };
        if (lastText(request) !== 'read') return { text: lastText(request) };
        const oldest = request.messages.filter(({ role }) => role === 'tool').slice(0, 2);
        const readOns = oldest.map(({ content }) => JSON.parse(content).readOn);
        return { calls: readOns.map((readOn) => [readOn.tool, readOn.arguments]) };
      });
      const toolResults = { maxCharacters: 101 };
      t.serve([long]);
      const agent = await t.agent(model, { tools: [{ name: 'long' }], toolResults });
      for (const input of ['fetch', 'fetch', 'fetch', 'read']) await t.run(agent, on('a', input));
      const [first, second] = textsOf(model.requests.at(-1)).slice(-2);
      expect(first).toContain('No excerpt has it');
      expect(JSON.parse(second).excerpt).toBe('1'.padStart(49));
    });

    test("restores an earlier run's placeholder, and keeps unmasked history from an agent with pii", async (t) => {
      const model = t.model((request) => {
        const [to] = /\[EMAIL_\w+\]/.exec(textsOf(request)[0]) ?? [];
        return lastText(request) === 'send' ? { calls: [['mail', { to }]] } : { text: 'ok' };
      });
      const agent = await t.agent(model, { pii: true, tools: [{ name: 'mail' }] });
      await t.run(agent, on('a', 'I am jane@example.com'));
      await t.start(agent, on('a', 'send'));
      expect((await t.claimOne({ tools: ['mail'] })).arguments).toEqual({ to: 'jane@example.com' });
      await t.run(await t.agent(model), on('b', 'I am jane@example.com'));
      expect((await t.run(agent, on('b', 'hi'))).error.code).toBe('thread_conflict');
    });

    test('gives a value back to later runs, resumes and forks, until its own run is erased', async (t) => {
      let isDown = false;
      const model = t.model((request) =>
        isDown ? { status: 401 } : { text: /\[EMAIL_\w+\]/.exec(textsOf(request)[0])[0] },
      );
      const agent = await t.agent(model, { pii: true });
      const first = await t.run(agent, on('a', 'I am jane@example.com'));
      await t.run(agent, on('a', 'Copy joe@example.com'));
      const third = await t.run(agent, on('a', 'Who am I?'));
      isDown = true;
      const failed = await t.run(agent, on('a', 'And now?'));
      isDown = false;
      const resumed = await t.end(await t.belay.resume(failed.id));
      const fork = await t.end(await t.belay.fork(third));
      expect([third, resumed, fork].map(({ output }) => output)).toEqual(
        Array(3).fill('jane@example.com'),
      );

      const exported = async () => (await t.api('GET', `/v1/runs/${failed.id}/export`)).text;
      expect(await exported()).toContain('jane@example.com');
      await t.belay.erase({ runId: first.id });
      await until(async () => !(await exported()).includes('jane@example.com'));
      expect(await exported()).toContain('joe@example.com');
    });

    test('is closed to a key that may not see another of its agents', async (t) => {
      const [theirs, own] = await times(2, () => t.agent('echo'));
      await t.run(theirs, on('a', 'secret'));
      const held = await t.person('held', ['caller'], { agents: [own] });
      const answer = await held.api('POST', '/v1/runs', {
        agent: own,
        ...on('a', 'What was said?'),
      });
      expect([answer.status, (await held.api('GET', '/v1/threads/a')).status]).toEqual([403, 404]);
    });
  });

  describe("a run's own options", () => {
    test("lower the agent's cap, and never raise it", async (t) => {
      const agent = await t.agent(t.model(says('ok')), { budget: { tokens: 100_000 } });
      const tight = await t.agent(t.model(says('ok')), { budget: { usd: '0.01' } });
      const errors = [
        await t.run(agent, { budget: { tokens: 5 } }),
        await t.run(tight, { budget: { usd: '100' } }),
        await t.run(agent, { budget: { usd: '100' } }),
      ].map(({ error }) => error?.message.split('. ')[0]);
      expect(errors).toEqual(["The run's cap is 5 tokens", "The run's cap is $0.01", undefined]);
    });
  });
}
