import { tool } from '@belay/sdk';
import { z } from 'zod';
import { says, speech } from '../support/provider.ts';
import { latch, until } from '../support/waiting.ts';

const [ANN, BOB, CARD] = ['ann@example.com', 'bob@example.org', '4111 1111 1111 1111'];
const placeholdersIn = ({ messages }) => [
  ...new Set(JSON.stringify(messages).match(/\[[A-Z]+_[a-z]{10}\]/g)),
];
const listsAll = (request) => ({ text: placeholdersIn(request).join(', ') });
const lookUp = tool({
  name: 'look',
  input: z.object({}),
  readOnly: true,
  run: () => `${BOB} ${CARD}`,
});
const afterALook = (script) => (request) =>
  request.results.length > 0 ? script(request) : { calls: [['look', {}]] };

export function people(test) {
  describe("a thread's owner", () => {
    const post = (t, agent, threadId, user) =>
      t.api('POST', '/v1/runs?wait=60', { agent, input: `I am ${user}.`, threadId, user });

    test('is the user of its first run, or nobody', async (t) => {
      const model = t.model(says('noted'));
      const [agent, sharing] = [
        await t.agent(model),
        await t.agent(model, { thread: { shared: true } }),
      ];
      const statuses = [];
      for (const request of [
        [agent, 'hers', 'ann'],
        [agent, 'hers', 'bob'],
        [agent, 'hers', undefined],
        [sharing, 'hers', 'bob'],
        [agent, 'hers', 'ann'],
        [agent, 'nobodys', undefined],
        [agent, 'nobodys', 'bob'],
        [sharing, 'ours', 'ann'],
        [agent, 'ours', 'bob'],
      ])
        statuses.push((await post(t, ...request)).status);
      expect(statuses).toEqual([201, 403, 403, 403, 201, 201, 403, 201, 201]);
      expect(model.requests).toHaveLength(5);
    });

    test('is one of several who begin it at once', async (t) => {
      const model = t.model(says('noted'));
      const agent = await t.agent(model);
      const answers = await Promise.all(
        ['a', 'b', 'c', 'd'].map((user) => post(t, agent, 'new', user)),
      );
      const ends = answers.map(({ body }) => body.code ?? body.error?.code ?? body.status);
      expect(ends.filter((end) => !['forbidden', 'thread_conflict'].includes(end))).toEqual([
        'completed',
      ]);
      expect(model.requests).toHaveLength(1);
    });
  });

  describe('a run with no user', () => {
    test("counts under its key's name, with its children, and gets no thread of that user", async (t) => {
      await t.belay.saveBudget('each', { usd: '5', scope: { user: '*' } });
      const child = await t.agent(t.model(says('hi')));
      const agent = await t.workflow([{ agent: child }, { agent: child }]);
      const shop = await t.person('shop', ['caller']);
      const { usage } = await shop.belay.run(agent, 'go');
      await until(
        async () => (await t.settled('each', { user: 'shop' })).spentUsd === usage.costUsd,
      );
      expect(Number(usage.costUsd)).toBeGreaterThan(0);
      await t.run(child, { threadId: 'chat', user: 'shop' });
      await expect(shop.belay.start(child, 'go', { threadId: 'chat' })).rejects.toMatchObject({
        code: 'forbidden',
      });
    });
  });

  describe('what a caller reads under pii', () => {
    for (const [restore, read] of [
      [undefined, `${ANN}, b***@example.org, **** 1111`],
      ['all', `${ANN}, ${BOB}, ${CARD}`],
      ['none', 'a***@example.com, b***@example.org, **** 1111'],
    ])
      test(`is the same in the output and live, with restore ${restore}`, async (t) => {
        t.serve([lookUp]);
        const [begin, end] = [latch(), latch()];
        const model = t.model(
          afterALook((request) => {
            const { text } = listsAll(request);
            return { pieces: speech(begin, text.slice(0, 9), text.slice(9), ', that is all', end) };
          }),
        );
        const run = await t.start(await t.agent(model, { pii: { restore }, tools: [lookUp] }), {
          input: ANN,
        });
        const live = await t.follow(run);
        begin.open();
        await until(() => live.said().includes('that'));
        end.open();
        await live.ended;
        let late = '';
        const onEvent = ({ type, data }) => void (type === 'model.delta' && (late += data.text));
        const { output, steps } = await t.belay.result(run, { onEvent });
        expect([output, live.said(), late]).toEqual(Array(3).fill(`${read}, that is all`));
        const trace = await t.trace(run, (spans) => spans.every(({ end }) => end));
        expect(JSON.stringify([steps[1].text, trace, model.requests])).not.toMatch(
          /@example|\*\*\*/,
        );
      });

    test('gives each user of a thread their own, also from an earlier turn', async (t) => {
      const model = t.model(listsAll);
      const agent = await t.agent(model, { pii: true, thread: { shared: true } });
      const outputs = [];
      for (const [user, input] of [
        ['ann', ANN],
        ['bob', BOB],
        ['ann', 'Again.'],
      ])
        outputs.push((await t.run(agent, { threadId: 'ours', user, input })).output);
      expect(outputs).toEqual([ANN, `a***@example.com, ${BOB}`, `${ANN}, b***@example.org`]);
      expect(JSON.stringify(model.requests)).not.toMatch('@example');
    });

    test('is what the contract judges', async (t) => {
      t.serve([lookUp]);
      const schema = z.toJSONSchema(z.object({ to: z.string().regex(/^\w+@/) }));
      const outputs = [0, 1].map(async (which) => {
        const model = t.model(
          afterALook((request) => ({
            text: JSON.stringify({ to: placeholdersIn(request)[which] }),
          })),
        );
        const run = await t.run(
          await t.agent(model, { pii: true, tools: [lookUp], output: { schema } }),
          { input: ANN },
        );
        expect(JSON.stringify(model.requests)).not.toMatch('@example');
        return run.output ?? run.error.message;
      });
      expect(await Promise.all(outputs)).toEqual([
        { to: ANN },
        expect.stringMatching(/pattern.*pii\.restore/),
      ]);
    });

    test('fails a contract that only the placeholder would meet', async (t) => {
      const output = { processors: [{ type: 'regex', forbids: '@' }], repairAttempts: 0 };
      const run = await t.run(await t.agent(t.model(listsAll), { pii: true, output }), {
        input: ANN,
      });
      expect(run.error.code).toBe('contract_violated');
    });

    test("is restored at the top of a team alone, and not in a child's output", async (t) => {
      const model = t.model(listsAll);
      const flow = await t.workflow([{ agent: await t.agent(model) }], { pii: true });
      const run = await t.run(flow, { input: ANN });
      const child = await until(async () => (await t.belay.runs({ parentRunId: run.id })).items[0]);
      expect([run.output, (await t.belay.get(child)).output]).toEqual([
        ANN,
        placeholdersIn(model.requests[0])[0],
      ]);
    });
  });
}
