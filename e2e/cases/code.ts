import { agentClass, tool } from '@belay/sdk';
import { z } from 'zod';
import { inTurn, writes } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const coding = (more) => ({ strategy: 'code-act', tools: [REFUND], ...more });
const toldLast = (model) => model.requests.at(-1).results.at(-1);

export function code(test) {
  describe('code as action', () => {
    test('calls tools side by side, is shown what it prints, and returns what the contract checks', async (t) => {
      const paid = t.pay();
      const model = t.model(
        inTurn(
          writes(
            'console.log(await Promise.all([1, 2].map((amount) => tools.refund({ amount }))))',
          ),
          writes('return { total: "three" }'),
          writes('return { total: 3 }'),
        ),
      );
      const output = { schema: { type: 'object', properties: { total: { type: 'number' } } } };
      const run = await t.run(await t.agent(model, coding({ output, maxTurns: 3 })), {
        threadId: 't',
      });
      expect([run.output, paid.sort()]).toEqual([{ total: 3 }, [1, 2]]);
      expect(model.requests[0].tools.map((one) => one.function.name)).toEqual(['belay_run_code']);
      expect(model.requests[0].messages[0].content).toContain('"name":"refund"');
      expect(JSON.parse(model.requests[1].results[0]).logs).toContain('["paid","paid"]');
      await t.trace(run, (spans) => spans.some(({ name }) => name === 'execute_code'));

      const next = t.model(inTurn('ok'));
      await t.run(await t.agent(next), { threadId: 't' });
      expect(next.requests[0].messages.at(-2).content).toBe('{"total":3}');
    });

    test('waits at the gate, and replays with the same clock and the same random numbers', async (t) => {
      const paid = t.pay();
      const source = `const amount = 600 + Math.random() + Date.now() % 100;
        const denied = await tools.refund({ amount: 'x' }).catch((error) => error.code);
        return [denied, await tools.refund({ amount }), amount];`;
      const run = await t.start(
        await t.agent(t.model(inTurn(writes(source))), coding({ policy: [OVER_500] })),
      );
      const [approval] = await t.pending(run);
      expect([(await t.belay.get(run.id)).status, paid]).toEqual(['waiting', []]);
      await t.decide(approval, { decision: 'modify', arguments: { amount: 7 } });
      expect([(await t.end(run)).output, paid]).toEqual([
        ['invalid_arguments', 'paid', approval.arguments.amount],
        [7],
      ]);
    });

    test('pays once when code that threw is written again', async (t) => {
      const paid = t.pay();
      const pay = 'const receipt = await tools.refund({ amount: 5 });';
      const model = t.model(
        inTurn(writes(`${pay} return reciept`), writes(`${pay} return receipt`)),
      );
      const run = await t.run(await t.agent(model, coding()));
      expect([run.output, paid, toldLast(model)]).toEqual([
        'paid',
        [5],
        expect.stringContaining('reciept'),
      ]);
    });

    test('loses one call to an endless loop, an endless allocation or too many calls', async (t) => {
      const paid = t.pay();
      const model = t.model(
        inTurn(
          writes('for (;;);'),
          writes('const all = []; for (;;) all.push("x".repeat(1e6) + all.length);'),
          writes('for (let amount = 0; ; amount++) await tools.refund({ amount });'),
          [
            ...writes('return typeof process + typeof fetch + typeof require'),
            ...writes('return 2'),
          ],
        ),
      );
      const run = await t.run(
        await t.agent(model, coding({ code: { timeoutSeconds: 2, memoryMb: 16, maxCalls: 2 } })),
      );
      expect([run.output, paid]).toEqual(['undefined'.repeat(3), [0, 1]]);
      expect(model.requests[3].results).toEqual(
        [/2 s/, /16 MB/, /may make 2 calls/].map((one) => expect.stringMatching(one)),
      );
    });

    test('is given whole results, however large, over many rounds', async (t) => {
      const page = tool({
        name: 'page',
        input: z.object({}),
        idempotent: true,
        run: () => 'x'.repeat(200_000),
      });
      t.serve([page]);
      const source =
        'let size = 0; for (let i = 0; i < 4; i++) size += (await tools.page()).length; return size';
      expect(
        (await t.run(await t.agent(t.model(inTurn(writes(source))), coding({ tools: [page] }))))
          .output,
      ).toBe(800_000);
    });

    test('sees placeholders, and its tools get the real values', async (t) => {
      const sent = [];
      const tools = [
        tool({ name: 'find', input: z.object({}), run: () => ({ email: 'ana@example.com' }) }),
        tool({ name: 'mail', input: z.object({ to: z.string() }), run: ({ to }) => sent.push(to) }),
      ];
      t.serve(tools);
      const source =
        'const { email } = await tools.find(); await tools.mail({ to: email }); return [...email].join(" ")';
      const run = await t.run(
        await t.agent(t.model(inTurn(writes(source))), coding({ tools, pii: true })),
      );
      expect([run.output, sent]).toEqual([
        expect.stringMatching(/^\[ E M A I L _/),
        ['ana@example.com'],
      ]);
    });

    test("reads and changes a class's visible state, between its tools' changes", async (t) => {
      const model = t.model(
        inTurn(
          writes('state.secret = 1'),
          writes(
            'state.items.push("a"); await tools.cart_add({ item: "b" }); state.items.push("c"); return Object.keys(state)',
          ),
        ),
      );
      class Cart extends agentClass({ name: 'cart', models: [model.name], hidden: ['secret'] }) {
        items = [];
        secret = 'kept';
        add = this.tool({
          input: z.object({ item: z.string() }),
          run: ({ item }) => this.items.push(item),
        });
        fill = this.generate({
          instruction: 'Fill it.',
          strategy: 'code-act',
          output: z.array(z.string()),
        });
      }
      const cart = t.belay.instance(Cart, 'mine');
      expect(await cart.fill()).toEqual(['items']);
      expect(await cart.state()).toEqual({ items: ['a', 'b', 'c'], secret: 'kept' });
      expect(toldLast(model)).toContain('state.secret is not for code');
      await t.belay.close();
    });

    test('is withdrawn with its open call on a cancel', async (t) => {
      const model = t.model(inTurn(writes('await tools.refund({ amount: 900 })')));
      const run = await t.start(await t.agent(model, coding({ policy: [OVER_500] })));
      const [{ id }] = await t.pending(run);
      await t.belay.cancel(run);
      expect([(await t.end(run)).status, (await t.belay.approval(id)).status]).toEqual([
        'cancelled',
        'withdrawn',
      ]);
    });

    test('asks about its lost call when its run is resumed, and does not make it again', async (t) => {
      const source = 'return await tools.refund({ amount: 5 })';
      const model = t.model(inTurn(writes(source), writes(source)));
      const tools = [REFUND];
      const first = await t.start(await t.agent(model, coding({ tools, maxActiveSeconds: 4 })));
      await t.overrun(await t.claimOne());
      expect((await t.end(first)).error.code).toBe('timeout');
      const run = await t.belay.resume(first);
      const [question] = await t.pending(run);
      await t.decide(question, { decision: 'succeeded', result: 'by hand' });
      await until(async () => (await t.belay.get(run.id)).endedAt);
      expect([(await t.end(run)).output, await t.claim()]).toEqual(['by hand', []]);
    });
  });
}
