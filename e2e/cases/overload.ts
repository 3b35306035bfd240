import { once } from 'node:events';
import { request as open } from 'node:http';
import { tool } from '@belay/sdk';
import { replay } from '@belay/sdk/testing';
import { z } from 'zod';
import { callsThenDone, inTurn, says } from '../support/provider.ts';
import { newTenant, REFUND, request } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const IDS = Array.from({ length: 300 }, (_, i) => i);
/** It gives 300, in 90,000 steps: too many for the event loop, and far from the limit on a busy machine. */
const costly = (list) => `${list}.map(x, ${list}.filter(y, y == x).size()).size()`;
const TAKES_IDS = { ...REFUND, inputSchema: { type: 'object' } };

/** A request whose body is announced, and not yet sent. */
function upload(url, key, bytes) {
  const headers = { authorization: `Bearer ${key}`, 'content-length': bytes };
  const sent = open(`${url}/v1/runs`, { method: 'POST', headers, agent: false });
  sent.on('error', () => undefined).flushHeaders();
  return sent;
}

export function overload(test) {
  describe("a tenant's costly work", () => {
    for (const [what, rules, told] of [
      [
        'a rule that denies',
        { policy: [{ tool: 'refund', when: `${costly('args.ids')} == 300`, action: 'deny' }] },
        /denies this call/,
      ],
      [
        'a rule that allows',
        { policy: [{ tool: 'refund', when: `${costly('args.ids')} == 1`, action: 'deny' }] },
        /^paid$/,
      ],
      [
        "a limit's sum",
        { limits: [{ tool: 'refund', sum: costly('args.ids'), max: 299 }] },
        /asks for 300/,
      ],
    ])
      test(`keeps its verdict in ${what}`, async (t) => {
        t.serve([tool({ name: 'refund', input: z.looseObject({}), run: () => 'paid' })]);
        const model = t.model(callsThenDone(['refund', { amount: 1, ids: IDS }]));
        const run = await t.start(await t.agent(model, { tools: [TAKES_IDS], ...rules }));
        await t.end(run);
        expect(model.requests.at(-1).results.join()).toMatch(told);
      });

    test("keeps its verdict in a contract and in a workflow's first step", async (t) => {
      const output = {
        processors: [{ type: 'assert', that: `${costly('value.ids')} == 300` }],
        schema: { type: 'object' },
      };
      const model = t.model(
        inTurn(JSON.stringify({ ids: IDS.slice(1) }), JSON.stringify({ ids: IDS })),
      );
      const repaired = await t.run(await t.agent(model, { output }));
      const flow = await t.workflow([{ value: `{{ ${costly('input')} }}` }]);
      expect([repaired.output, (await t.run(flow, { input: IDS })).output]).toEqual([
        { ids: IDS },
        300,
      ]);
    });

    test('masks a large result as it does a small one', async (t) => {
      const model = t.model(callsThenDone(['refund', { amount: 1 }]));
      const settings = { tools: [REFUND], pii: true, toolResults: { maxCharacters: 500_000 } };
      const run = await t.start(await t.agent(model, settings));
      await t.settle(await t.claimOne(), { result: `${'word '.repeat(90_000)}ann@example.com` });
      expect([(await t.end(run)).output, model.requests[1].results[0].slice(-40)]).toEqual([
        'done',
        expect.stringMatching(/word \[EMAIL_\w+\]$/),
      ]);
    });
  });

  describe('a large result', () => {
    const rows = Array.from({ length: 20_000 }, (_, id) => ({ id, note: 'Left at the dôor.' }));
    const json = JSON.stringify(rows);

    test('is read on by the model, and is whole in the events and in a replay', async (t, {
      config,
    }) => {
      const model = t.model(({ results }) => {
        if (results.length === 0) return { calls: [['refund', { amount: 1 }]] };
        const { readOn } = JSON.parse(results[0]);
        return results.length > 1 ? { text: 'done' } : { calls: [[readOn.tool, readOn.arguments]] };
      });
      const agent = await t.agent(model, { tools: [REFUND], toolResults: { maxCharacters: 1000 } });
      const run = await t.start(agent);
      await t.settle(await t.claimOne(), { result: rows });
      expect((await t.end(run)).output).toBe('done');
      const excerpts = model.requests[2].results.map((told) => JSON.parse(told).excerpt);
      expect(excerpts.join('')).toBe(json.slice(0, 2000));
      const finished = (await t.events(run)).find(({ type }) => type === 'tool.finished');
      expect(finished.data.result).toEqual(rows);
      const { body: exported } = await t.api('GET', `/v1/runs/${run.id}/export`);
      const { definition } = await t.belay.agent(agent);
      expect((await replay(exported, definition, { config })).difference).toBeNull();
    });

    test('is a value to a workflow, and has its fields masked for a model', async (t) => {
      const steps = [
        { id: 'paid', tool: 'refund', arguments: { amount: 1 } },
        { value: '{{ steps.paid[19999].id }}' },
      ];
      const flow = await t.start(await t.workflow(steps, { tools: [REFUND] }));
      await t.settle(await t.claimOne(), { result: rows });
      const masked = await t.refundRun(1, { pii: { fields: ['$.name'] } });
      await t.settle(await t.claimOne(), { result: { name: 'Ann Lee', rows } });
      expect([(await t.end(flow)).output, (await t.end(masked.run)).output]).toEqual([
        19_999,
        'done',
      ]);
      expect(JSON.parse(masked.told()).excerpt).toMatch(/^\{"name":"\[\w+\]","rows"/);
    });

    test('is refused for the same slips as a small one', async (t) => {
      await t.refundRun(1);
      const { id, lease } = await t.claimOne();
      const settle = (body) => t.api('POST', '/v1/tool-calls/settle', body);
      const misspelt = await settle({ items: [{ id, lease, results: rows }] });
      const cut = await settle(json.slice(0, -1));
      expect([misspelt.body.errors[0].path, cut.body.code]).toEqual([
        'items[0].results',
        'malformed_request',
      ]);
      expect(await t.settle({ id, lease }, { result: rows })).toBe(true);
    });
  });

  describe("a tenant's large events", () => {
    test('come in short pages and in the stream, each once', async (t) => {
      const calls = [1, 2, 3, 4].map((amount) => [['refund', { amount }]]);
      const run = await t.start(
        await t.agent(t.model(inTurn(...calls, 'done')), { tools: [REFUND] }),
      );
      for (let i = 0; i < calls.length; i++)
        await t.settle(await t.claimOne(), { result: 'x'.repeat(2e6) });
      await t.end(run);
      const [pages, streamed] = [[], []];
      for (let next = 0; next !== null; next = pages.at(-1).next)
        pages.push(await t.belay.events(run.id, { after: Number(next), limit: 1000 }));
      for await (const { seq } of t.belay.stream(run.id)) if (seq) streamed.push(seq);
      const listed = pages.flatMap(({ items }) => items.map(({ seq }) => seq));
      expect([pages.length > 1, listed, streamed]).toEqual([
        true,
        ...Array(2).fill(IDS.slice(1, listed.length + 1)),
      ]);
    });
  });

  describe('a large body', () => {
    test('is refused unread without a key', async (_t, { url }) => {
      const sent = upload(url, 'wrong', 7e6);
      const [{ statusCode }] = await once(sent, 'response');
      sent.destroy();
      expect(statusCode).toBe(401);
    });

    test("waits behind its own tenant's, and not behind another's", async (t, stack) => {
      const other = await newTenant(stack);
      const input = 'x'.repeat(2e6);
      const agents = await Promise.all(
        [t, other].map((one) => one.agent(one.model(says('hello')))),
      );
      const order = [];
      const start = (one, i) =>
        one
          .api('POST', '/v1/runs', { agent: agents[i], input })
          .then(({ status }) => order.push([i, status]));
      const blocking = upload(stack.url, t.key, 8e6);
      // The same process has seen the upload's head by the time that it has answered this.
      await request(stack.url, t.key, 'GET', '/v1/runs');
      const waiting = start(t, 0);
      await start(other, 1);
      blocking.destroy();
      await waiting;
      expect(order).toEqual([
        [1, 201],
        [0, 201],
      ]);
    });
  });

  describe("a tenant's burst of tasks", () => {
    test("lets another's task start before its own last, and loses none", async (t, stack) => {
      const other = await newTenant(stack);
      const [mine, theirs] = await Promise.all([t, other].map((one) => one.agent('echo')));
      await other.run(theirs);
      const tasks = IDS.slice(0, 60).map((i) => ({
        tenant: t.id,
        id: `t${i}`,
        agent: mine,
        input: 'x',
      }));
      tasks.push({ tenant: other.id, id: 'last', agent: theirs, input: 'x' });
      await stack.topics.send(
        'tasks',
        tasks.map((task) => JSON.stringify(task)),
      );
      const ended = await until(() => {
        const runs = stack.topics.read.results.map(({ value }) => JSON.parse(value));
        const found = tasks.map(({ tenant, id }) =>
          runs.find((run) => run.tenant === tenant && run.id === id),
        );
        return found.every(Boolean) && found;
      });
      expect(ended.at(-1).createdAt < ended.at(-2).createdAt).toBe(true);
    });
  });
}
