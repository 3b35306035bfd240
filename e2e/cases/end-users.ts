import { Belay, file, tool } from '@belay/sdk';
import { z } from 'zod';
import { customer } from '../support/chat.ts';
import { png } from '../support/files.ts';
import { callsThenDone, inTurn, says } from '../support/provider.ts';
import { REFUND, request } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const MARK = 'zq-hidden';

export function endUsers(test) {
  describe("an end user's token", () => {
    test('gives its runs a user, context and variables, and shows none of what is behind them', async (t, stack) => {
      const contexts = [];
      const input = z.object({ note: z.string() });
      const look = tool({
        name: 'look',
        input,
        run: (_args, { user, context }) => (contexts.push([user, context]), MARK),
      });
      t.serve([look]);
      const model = t.model(
        callsThenDone(['look', { note: MARK }], ['refund', { amount: 1, note: MARK }]),
        'plain',
        `${MARK}-${t.id}`,
      );
      const agent = await t.agent(model, {
        instructions: `${MARK} {{tier}}`,
        variables: { tier: null },
        tools: [look, REFUND],
        state: { initial: { note: MARK } },
        policy: [{ name: MARK, tool: 'refund', action: 'deny' }],
      });
      const ana = await customer(t, stack, agent, {
        context: { plan: MARK },
        variables: { tier: 'gold', unused: 1 },
      });
      const own = new Belay({ url: stack.url, key: ana.token });
      const { id } = await own.wait(await own.start(agent, 'Go.', { threadId: 'own' }));
      expect([contexts, model.requests[0].messages[0].content]).toEqual([
        [['ana', { plan: MARK }]],
        `${MARK} gold`,
      ]);
      await until(async () => (await own.runs()).items.length === 1);

      const paths = [
        `runs/${id}`,
        `runs/${id}/events`,
        `runs/${id}/result`,
        'runs',
        'threads',
        'threads/own',
        'threads/own/messages',
      ];
      const answers = await Promise.all([
        ...paths.map((path) => ana.api('GET', `/v1/${path}`)),
        ana.api('GET', `/v1/runs/${id}/events`, undefined, { accept: 'text/event-stream' }),
      ]);
      for (const { status, text } of answers)
        expect([status, text]).toEqual([
          200,
          expect.not.stringMatching(/zq-hidden|cost|Tokens|gold|trace/),
        ]);
      expect(answers[0].body).toMatchObject({ status: 'completed', output: 'done' });
      expect((await own.result(id)).output).toBe('done');
    });

    test('can set nothing but its input and its thread', async (t, stack) => {
      const [agent, other] = [await t.agent('echo'), await t.agent('echo')];
      const ana = await customer(t, stack, agent);
      const fields = {
        agent: other,
        user: 'ben',
        context: {},
        variables: {},
        labels: {},
        state: {},
        agentVersion: 1,
        maxTurns: 1,
        budget: { usd: '1' },
        id: 'order-7',
      };
      for (const [name, value] of Object.entries(fields))
        expect([
          name,
          (await ana.api('POST', '/v1/runs', { agent, input: 'a', [name]: value })).status,
        ]).toEqual([name, 403]);
      for (const path of ['runs?search=a', 'runs?label=a:b', 'runs?user=ben', 'threads?user=ben'])
        expect([path, (await ana.api('GET', `/v1/${path}`)).status]).toEqual([path, 403]);
    });

    test('reaches its own files and memories', async (t, stack) => {
      const agent = await t.agent('echo');
      const [ana, ben] = [
        await customer(t, stack, agent),
        await customer(t, stack, agent, { user: 'ben' }),
      ];
      const { output } = (
        await ana.api('POST', '/v1/runs?wait=60', { agent, input: file('a.png', png(1)) })
      ).body;
      const stored = JSON.parse(output);
      for (const [who, statuses] of [
        [ana, [200, 201]],
        [ben, [404, 404]],
      ]) {
        const answers = [
          await who.api('GET', `/v1/files/${stored.id}`),
          await who.api('POST', '/v1/runs', { agent, input: stored }),
        ];
        expect(answers.map(({ status }) => status)).toEqual(statuses);
      }
      await t.belay.memories.remember({ agent, text: 'Of everybody.' });
      await t.belay.memories.remember({ agent, user: 'ana', text: 'Likes tea.' });
      const listOf = async (who) =>
        (await who.api('GET', `/v1/memories?agent=${agent}`)).body.items.map(({ text }) => text);
      expect([await listOf(ana), await listOf(ben)]).toEqual([['Likes tea.'], []]);
      expect((await ana.api('POST', '/v1/memories/forget', { agent, all: true })).body).toEqual({
        removed: 1,
      });
    });

    test("reaches no shared thread, and no child or trial in its user's name", async (t, stack) => {
      const child = await t.agent('echo');
      const model = t.model(({ results, tools }) =>
        results.length > 0
          ? { text: 'done' }
          : { calls: [[tools[0].function.name, { input: MARK }]] },
      );
      const agent = await t.agent(model, { delegates: [child], thread: { shared: true } });
      const { token } = await t.belay.createUserToken({ user: 'ana', agents: [agent, child] });
      const api = (...args) => request(stack.url, token, ...args);
      const parent = await t.run(agent, { user: 'ana', threadId: 'room' });
      const { childRunId } = (await t.events(parent)).find(({ data }) => data.childRunId).data;
      const trial = await t.belay.trial({ agent: child, input: MARK, user: 'ana' });
      for (const path of [
        `runs/${childRunId}`,
        `runs/${trial.id}`,
        'threads/room',
        'threads/room/messages',
      ])
        expect([path, (await api('GET', `/v1/${path}`)).status]).toEqual([path, 404]);
      expect((await api('POST', '/v1/runs', { agent, input: 'a', threadId: 'room' })).status).toBe(
        403,
      );
      await api('POST', '/v1/runs?wait=60', { agent, input: 'a', threadId: 'mine' });
      expect(
        (await t.api('POST', '/v1/runs', { agent, input: 'a', threadId: 'mine', user: 'ben' }))
          .status,
      ).toBe(403);
    });

    test('ends with its time or its key, and is no wider than that', async (t, stack) => {
      const shop = await t.person('shop', ['caller'], { agents: ['support'] });
      const make = (terms) =>
        shop.api('POST', '/v1/user-tokens', { user: 'ana', agents: ['support'], ...terms });
      expect((await make({ agents: ['billing'] })).status).toBe(403);
      const [brief, long] = [(await make({ expiresInSeconds: 1 })).body, (await make()).body];
      const statusOf = async ({ token }) =>
        (await request(stack.url, token, 'GET', '/v1/threads')).status;
      await until(async () => (await statusOf(brief)) === 401);
      await until(async () => (await statusOf(long)) === 200);
      await t.belay.revokeKey(shop.id);
      await until(async () => (await statusOf(long)) === 401);
    });

    test("has its user's rate and cap, however many tokens that user has", async (t, stack) => {
      const agent = await t.agent(t.model(says('Hi.')));
      await t.belay.saveBudget('each', { tokens: 300, period: 'day', scope: { user: '*' } });
      const [one, two, ben] = await Promise.all(
        ['ana', 'ana', 'ben'].map((user) => customer(t, stack, agent, { user })),
      );
      const run = async (who) =>
        (await who.api('POST', '/v1/runs?wait=60', { agent, input: 'a' })).body;
      await until(async () => (await run(one)).error?.code === 'budget_exceeded');
      expect([(await run(two)).status, (await run(ben)).status]).toEqual(['failed', 'completed']);

      const burst = await Promise.all(
        Array.from({ length: 300 }, (_, i) => [one, two][i % 2].api('GET', '/v1/threads')),
      );
      expect([
        burst.some(({ status }) => status === 429),
        (await ben.api('GET', '/v1/threads')).status,
      ]).toEqual([true, 200]);
    });

    test("may be an issuer's, whose groups give no role", async (t, stack) => {
      const model = t.model(inTurn([['refund', { amount: 1 }]], 'Done.'));
      const policy = [{ tool: 'refund', when: "run.context.plan == 'free'", action: 'deny' }];
      const agent = await t.agent(model, { name: 'support', tools: [REFUND], policy });
      const token = await stack.company.token({
        aud: 'customers',
        sub: 'ana',
        org: { id: t.id },
        plan: 'free',
        groups: ['finance'],
      });
      const { body } = await request(stack.url, token, 'POST', '/v1/runs?wait=60', {
        agent,
        input: 'a',
      });
      expect([body.user, model.requests[1].results]).toEqual([
        'ana',
        [expect.stringContaining('denies this call')],
      ]);
      expect((await request(stack.url, token, 'GET', '/v1/approvals')).status).toBe(403);
    });

    test('is taken from the pages of allowed origins alone', async (_t, stack) => {
      for (const [origin, allowed] of [
        [stack.shopUrl, stack.shopUrl],
        ['https://other.example', null],
      ]) {
        const asking = {
          origin,
          'access-control-request-method': 'POST',
          'access-control-request-headers': 'authorization',
        };
        const preflight = await fetch(`${stack.url}/v1/chat/support`, {
          method: 'OPTIONS',
          headers: asking,
        });
        const refusal = await fetch(`${stack.url}/v1/threads`, { headers: { origin } });
        for (const { headers } of [preflight, refusal])
          expect(headers.get('access-control-allow-origin')).toBe(allowed);
      }
    });
  });
}
