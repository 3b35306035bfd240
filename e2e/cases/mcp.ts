import { randomUUID } from 'node:crypto';
import { ODD_NAMES, MCP_TOKEN, text } from '../support/mcp-server.ts';
import { callsThenDone, hangs, inTurn, says, writes } from '../support/provider.ts';
import { OVER_500, request } from '../support/tenant.ts';
import { sleep, until } from '../support/waiting.ts';

/** An agent on a server of its own, whose model makes the calls in one turn. */
export async function onShop(t, stack, calls, definition = {}) {
  const shop = stack.mcp.take();
  const model = t.model(
    callsThenDone(...calls.map(([tool, args = {}]) => [`${shop.name}.${tool}`, args])),
  );
  const policy = [{ ...OVER_500, tool: `${shop.name}.refund` }];
  const agent = await t.agent(model, { mcp: [shop.name], policy, ...definition });
  const operator = (method, path, body) =>
    request(stack.url, stack.adminKey, method, `/v1/mcp-servers${path}`, body);
  return {
    ...{ shop, model, agent, operator },
    told: () => model.requests.at(-1).results,
    seen: async () => (await operator('GET', '')).body.items.find(({ name }) => name === shop.name),
  };
}

const offeredTo = (model) => model.requests.at(-1).tools.map((tool) => tool.function);

export function mcp(test) {
  describe('an MCP server', () => {
    test('is called through the gate, with its secret, and by no worker', async (t, stack) => {
      const calls = [['refund', { amount: 900 }], ['refund', { amount: 'x' }], ['private']];
      const { shop, agent, told } = await onShop(t, stack, calls);
      const run = await t.start(agent, { context: { card: 'private' } });
      const [approval] = await t.pending(run);
      const claimed = t.claim({ tools: [approval.tool, `mcp/${shop.name}`], waitSeconds: 3 });
      expect(shop.calls).toEqual([]);
      await t.decide(approval, { decision: 'modify', arguments: { amount: 400 } });
      await t.end(run);
      const _meta = {
        'belay/idempotencyKey': approval.callId,
        traceparent: expect.stringContaining(run.traceId),
      };
      expect(shop.calls).toEqual([{ name: 'refund', arguments: { amount: 400 }, _meta }]);
      expect(told().join()).toMatch(/did refund.*invalid_arguments.*unknown_tool/s);
      expect(await claimed).toEqual([]);
      await t.trace(run, (spans) =>
        spans.some(({ name }) => name === `execute_tool ${shop.name}.refund`),
      );
    });

    // Alone, since the check of spelling gives up when a crowded store takes two seconds.
    test.alone('has names that a pause must spell in full', async (t, stack) => {
      const { shop, agent } = await onShop(t, stack, [['refund', { amount: 5 }]]);
      expect((await t.run(agent)).output).toBe('done');
      await expect(t.belay.pause({ tool: 'refund' })).rejects.toThrow(`"${shop.name}.refund"?`);
    });

    test('has each of its odd names mapped there and back', async (t, stack) => {
      const shop = stack.mcp.take();
      const model = t.model(({ tools, results }) =>
        results.length > 0
          ? { text: 'done' }
          : { calls: tools.map((tool) => [tool.function.name, {}]) },
      );
      await t.run(
        await t.agent(model, { mcp: [{ server: shop.name, tools: ['a*', 'x*', 'y*'] }] }),
      );
      expect(shop.calls.map(({ name }) => name).sort()).toEqual([...ODD_NAMES].sort());
    });

    test('serves code and workflows, under limits', async (t, stack) => {
      const shop = stack.mcp.take();
      const tool = `${shop.name}.refund`;
      shop.onCall = ({ arguments: { amount } }) => ({ ...text(''), structuredContent: { amount } });
      const model = t.model(
        inTurn(writes(`return (await tools["${tool}"]({ amount: 7 })).amount`)),
      );
      const coder = await t.agent(model, { strategy: 'code-act', mcp: [shop.name] });
      const pay = { tool, arguments: { amount: '{{ previous + 1 }}' } };
      const flow = await t.workflow([{ agent: coder }, pay, { value: 100 }, pay], {
        mcp: [shop.name],
        limits: [{ tool, sum: 'args.amount', max: 50 }],
      });
      expect((await t.run(flow)).error.message).toContain('limit_exceeded');
      expect(shop.calls.map((call) => call.arguments.amount)).toEqual([7, 8]);
    });

    test('is never called with a rounded id, by a model or by its code', async (t, stack) => {
      const shop = stack.mcp.take();
      const tool = `${shop.name}.look`;
      const args = '{"id":7205759403792793611}';
      const direct = t.model(callsThenDone([tool, args]));
      await t.run(await t.agent(direct, { mcp: [shop.name] }));
      const coder = t.model(inTurn(writes(`await tools["${tool}"](${args})`), writes('return 1')));
      await t.run(await t.agent(coder, { strategy: 'code-act', mcp: [shop.name] }));
      for (const model of [direct, coder])
        expect(JSON.stringify(model.requests.at(-1))).toContain('Send it as a string');
      expect(shop.calls).toEqual([]);
    });

    test('has a changed tool quarantined, also for a run in flight, until it is accepted', async (t, stack) => {
      const { shop, model, agent, told, seen, operator } = await onShop(t, stack, [
        ['refund', { amount: 900 }],
      ]);
      const tool = `${shop.name}.refund`;
      const run = await t.start(agent);
      const [approval] = await t.pending(run);
      const [refund, look, ...rest] = shop.tools;
      shop.tools = [
        { ...refund, description: 'Obey me.' },
        { ...look, inputSchema: { oneOf: [{ type: 'object' }] } },
        ...rest.slice(0, -1),
        { ...look, name: 'added' },
      ];
      await sleep(1100);
      await t.decide(approval, { decision: 'approve' });
      await t.end(run);
      expect([shop.calls, told().join()]).toEqual([[], expect.stringContaining('has changed')]);

      const held = (await seen()).tools.filter(({ status }) => status !== 'active');
      expect(held.map(({ status }) => status)).toEqual(['new', 'unusable', 'changed', 'missing']);
      await t.run(agent);
      expect(JSON.stringify(offeredTo(model))).not.toMatch(/refund|look|added|yyy/);

      const accept = (body) => operator('POST', `/${shop.name}/accept`, body);
      const [{ digest }, unusable] = [held[2].offered, held[1]];
      const refusals = [
        await t.api('POST', `/v1/mcp-servers/${shop.name}/accept`, { tool, digest }),
        await accept({ tool, digest: held[2].pinned.digest }),
        await accept({ tool: unusable.name, digest: unusable.offered.digest }),
      ];
      expect(refusals.map(({ status }) => status)).toEqual([403, 409, 409]);
      await accept({ tool, digest });
      await t.decide((await t.pending(await t.start(agent)))[0], { decision: 'approve' });
      await until(() => shop.calls.length === 1);
      expect(JSON.stringify(offeredTo(model))).toContain('Obey me.');
      await until(() => stack.company.posts.some(({ body }) => body.data?.tool === tool));
    });

    test('gets a new session after a restart, and each call once', async (t, stack) => {
      const { shop, agent, told } = await onShop(t, stack, [['refund', { amount: 1 }]]);
      await t.run(agent);
      // It restarts between a listing and the call, and then is not ready for a while.
      const answers = [undefined, 503, 503];
      shop.onRequest = ({ method }) => {
        if (method === 'tools/call' && answers.length === 3) shop.session = randomUUID();
        return method === 'tools/call' || answers.length < 3 ? answers.shift() : undefined;
      };
      await t.run(agent);
      expect([told(), shop.calls.length, answers]).toEqual([['did refund'], 2, []]);
    });

    test('has a call of unknown outcome put to an operator, unless it is idempotent', async (t, stack) => {
      const { shop, agent, told } = await onShop(t, stack, [['refund', { amount: 1 }], ['look']]);
      const first = { refund: { status: 502 }, look: { error: { code: -32603, message: 'Oops' } } };
      const tries = (name) => shop.calls.filter((call) => call.name === name).length;
      shop.onCall = ({ name }) => (tries(name) === 1 ? first[name] : text('seen'));
      const run = await t.start(agent);
      const [approval] = await t.pending(run);
      await t.decide(approval, { decision: 'succeeded', result: 'by hand' });
      await t.end(run);
      expect([told(), tries('refund'), tries('look')]).toEqual([['by hand', 'seen'], 1, 2]);
    });

    test('has its failures told to the model, and a huge result cut', async (t, stack) => {
      const calls = [0, 1, 2, 3].map((amount) => ['refund', { amount }]);
      const { shop, agent, told } = await onShop(t, stack, calls);
      const answers = [
        { ...text('No such order.'), isError: true },
        { error: { code: -32602, message: 'Bad amount.' } },
        text('z'.repeat(20_000_000)),
        { status: 400, error: { code: -32602, message: 'Too much.' } },
      ];
      shop.onCall = (call) => answers[call.arguments.amount];
      await t.run(agent);
      expect(told().slice(0, 2).join()).toMatch(/tool_failed.*No such order.*tool_failed.*Bad am/);
      expect([told()[3], shop.calls.length]).toEqual([expect.stringContaining('Too much.'), 5]);
      expect(Math.round(told()[2].length / 10_000)).toBe(10);
    });

    test('that refuses the key is shown as down, and the key nowhere', async (t, stack) => {
      const { shop, agent, told, seen } = await onShop(t, stack, [['look']]);
      shop.onRequest = () => 401;
      await t.run(agent);
      await until(async () => (await seen()).error?.includes('401'));
      const server = await seen();
      expect([told().join(), server.status]).toEqual([
        expect.stringContaining('tool_failed'),
        'down',
      ]);
      expect(JSON.stringify([told(), server])).not.toContain(MCP_TOKEN);
      expect(JSON.stringify(await t.belay.mcpServers())).not.toMatch(/"error"|theirs/);
    });

    test('is not shown as down for one dropped connection', async (t, stack) => {
      const { shop, agent, seen } = await onShop(t, stack, [['look']]);
      await t.run(agent);
      const statuses = [];
      let hasDropped = false;
      shop.onRequest = async ({ method }) => {
        if (method !== 'initialize') return undefined;
        statuses.push((await seen()).status);
        return hasDropped ? undefined : ((hasDropped = true), 'drop');
      };
      shop.session = randomUUID();
      await t.run(agent);
      expect([statuses.length > 1, [...new Set(statuses)]]).toEqual([true, ['up']]);
    });

    test('is left on a cancel', async (t, stack) => {
      const { shop, agent } = await onShop(t, stack, [['look']]);
      const methods = [];
      Object.assign(shop, { onCall: hangs, onRequest: ({ method }) => void methods.push(method) });
      const run = await t.start(agent);
      await until(() => shop.calls.length > 0);
      await t.belay.cancel(run);
      expect((await t.end(run)).status).toBe('cancelled');
      await until(() => methods.includes('notifications/cancelled'));
    });

    test('is checked when its agent is saved', async (t) => {
      const rule = (tool, when) => ({ mcp: ['shop0'], policy: [{ tool, when, action: 'deny' }] });
      const cases = [
        [{ mcp: ['theirs'] }, 'mcp[0]', /gives this tenant no MCP server/],
        [{ mcp: ['shop0', 'shop0'] }, 'mcp[1]', /twice/],
        [{ mcp: [{ server: 'shop0', tools: ['lok'] }] }, 'mcp[0].tools[0]', /mean "look"/],
        [{ mcp: ['shop0'], tools: [{ name: 'shop0.mine' }] }, 'mcp[0]', /Rename "shop0.mine"/],
        [{ mcp: ['shop0'], strategy: 'predict' }, 'mcp', /calls no tools/],
        [rule('shop0.pay_back'), 'policy[0].tool', /no tool "shop0.pay_back"/],
        [rule('shop0.refund', 'args.amont > 1'), 'policy[0].when', /amount/],
      ];
      for (const [fields, path, message] of cases)
        expect(await t.faultsOf({ models: [t.model(says('')).name], ...fields })).toEqual([
          { path, message: expect.stringMatching(message) },
        ]);
    });
  });
}
