import { Belay, defineAgent, defineWorkflow, StepError } from '@belay/sdk';
import { replay } from '@belay/sdk/testing';
import { z } from 'zod';
import { png } from '../support/files.ts';
import { says } from '../support/provider.ts';
import { OVER_500 } from '../support/tenant.ts';
import { sleep, until } from '../support/waiting.ts';
import { answer, endOf, served, till } from '../support/workflows.ts';

export function asyncWorkflows(test) {
  describe('an async workflow', () => {
    test('branches on real values, under one gate, one cap and one trace', async (t, stack) => {
      const { paid, refund } = till();
      const model = t.model(({ messages }) => ({
        text: `{"approved": ${messages.at(-1).content !== '7'}}`,
      }));
      const judge = defineAgent({
        name: 'judge',
        models: [model.name],
        maxOutputTokens: 50,
        output: z.object({ approved: z.boolean() }),
      });
      const options = {
        name: 'payable',
        input: z.array(z.number()),
        tools: [refund],
        delegates: [judge],
        policy: [OVER_500],
      };
      const payable = defineWorkflow(options, async (flow, amounts) => {
        const lines = [];
        for (const amount of amounts) {
          const { approved } = await flow.agent(judge, String(amount));
          lines.push(approved ? await flow.tool(refund, { amount }) : 'refused');
        }
        return lines;
      });
      await using belay = new Belay({ url: stack.url, key: t.key });
      const onApproval = () => ({ decision: 'modify', arguments: { amount: 600 } });
      const { output, costUsd, run, toolCalls } = await belay.run(payable, [5, 7, 900, 5], {
        onApproval,
      });
      expect([output, paid, costUsd, toolCalls.length]).toEqual([
        ['paid 5', 'refused', 'paid 600', 'paid 5'],
        [5, 600, 5],
        '0.08',
        7,
      ]);
      await t.trace(
        run,
        (spans) => spans.filter(({ name }) => name === 'execute_tool refund').length === 3,
      );

      const poor = await t.belay.start({ agent: 'payable', input: [1], budget: { usd: '0.001' } });
      expect((await t.end(poor)).error.code).toBe('budget_exceeded');
    });

    test('lets one lane go on while another waits, and holds no worker meanwhile', async (t) => {
      const { paid, refund } = till();
      const body = async (flow) => {
        const lane = async (amount) => {
          if (amount > 10 && !(await flow.ask(`Pay ${amount}?`, { answer: z.boolean() })))
            return 'no';
          await flow.tool(refund, { amount });
          return flow.tool(refund, { amount: amount + 1 });
        };
        const [lanes, parcel] = await Promise.all([
          Promise.all([20, 1].map(lane)),
          flow.event('parcel'),
        ]);
        return [...lanes, parcel];
      };
      const { worker, name } = await served(t, { tools: [refund] }, body);
      const run = await t.start(name);
      await until(
        async () => paid.length === 2 && (await t.belay.get(run.id)).waitingFor.length === 2,
      );
      await worker.stop();
      expect([(await t.belay.get(run.id)).status, paid]).toEqual(['waiting', [1, 2]]);

      await served(t, { tools: [refund] }, async (flow) => body(flow));
      await t.api('POST', `/v1/runs/${run.id}/events`, { name: 'parcel', data: 'here' });
      await answer(t, run, true);
      expect([await endOf(t, run), paid]).toEqual([
        ['paid 21', 'paid 2', 'here'],
        [1, 2, 20, 21],
      ]);
    });

    test('catches a failed step, and ends the waits that lose a race', async (t) => {
      const { broken, refund } = till();
      broken.add(1);
      const { name } = await served(
        t,
        {
          tools: [refund],
          policy: [{ tool: 'refund', when: 'args.amount == 2', action: 'deny' }, OVER_500],
        },
        async (flow) => {
          const codeOf = (error) => error instanceof StepError && error.code;
          const codes = [];
          for (const args of [{ amount: 1 }, { amount: 2 }, {}])
            codes.push(await flow.tool(refund, args).catch(codeOf));
          codes.push(
            await flow.tool('other', {}).catch(codeOf),
            await flow.ask('Well?', { timeoutSeconds: 0.01 }).catch(codeOf),
          );
          return [
            ...codes,
            await Promise.race([
              flow.tool(refund, { amount: 900 }),
              flow.ask('Or?'),
              flow.sleep(0.2).then(() => 'late'),
            ]),
          ];
        },
      );
      const run = await t.start(name);
      expect(await endOf(t, run)).toEqual([
        'tool_failed',
        'denied',
        'invalid_arguments',
        'unknown_tool',
        'wait_expired',
        'late',
      ]);
      expect((await t.belay.approvals({ status: 'pending' })).items).toEqual([]);
    });

    test('runs a step of its own once, behind the gate, with the same time and numbers in every worker', async (t) => {
      const [seen, done] = [[], []];
      const policy = [
        { tool: 'flow_step', when: "args.name == 'wipe'", action: 'require_approval' },
      ];
      const bodyOf = () => async (flow) => {
        const drawn = [flow.now().toISOString(), flow.random(), flow.uuid(), flow.run.user];
        seen.push(drawn);
        const large = await flow.step('load', () => (done.push('load'), 'x'.repeat(10_000)), {
          readOnly: true,
        });
        return flow.step(
          'wipe',
          ({ idempotencyKey }) => (done.push('wipe'), [large.length, idempotencyKey.length > 0]),
        );
      };
      const { worker, name } = await served(t, { policy }, bodyOf());
      const run = await t.start(name, { user: 'ana' });
      const [approval] = await t.pending(run);
      await worker.stop();
      await served(t, { policy }, bodyOf());
      await t.decide(approval, { decision: 'approve' });
      expect([await endOf(t, run), done, seen]).toEqual([
        [10_000, true],
        ['load', 'wipe'],
        [seen[0], seen[0]],
      ]);
      expect([z.uuid().safeParse(seen[0][2]).success, seen[0][3]]).toEqual([true, 'ana']);
    });

    test('gives no step the result that it had for another input, in a fork', async (t) => {
      const mailed = [];
      const { name } = await served(t, { tools: [] }, async (flow, to) => [
        await flow.step('load', () => `found ${to}`, { readOnly: true }),
        await flow.step('mail', () => mailed.push(to)),
        await flow.step('mail', () => mailed.push(to)),
        await flow.step('check', () => mailed.length, { readOnly: true }),
      ]);
      const run = await t.belay.start({ agent: name, input: 'ana' });
      expect(await endOf(t, run)).toEqual(['found ana', 1, 2, 2]);

      const other = await t.belay.fork(run.id, { input: 'bob' });
      for (const count of [2, 3]) {
        await until(() => mailed.length === count);
        await t.decide((await t.pending(other))[0], { decision: 'approve' });
      }
      expect(await endOf(t, other)).toEqual(['found bob', 3, 4, 4]);
      expect(await endOf(t, await t.belay.fork(run.id, {}))).toEqual(['found ana', 1, 2, 4]);
    });

    test("takes a step of a child that failed as done only for that child's input", async (t) => {
      const paid = [];
      const child = defineWorkflow({ name: 'child', tools: [] }, async (flow, id) => {
        await flow.step('pay', () => paid.push(id));
        if (id === 'a') throw new Error('No receipt.');
      });
      t.serve(child.tools);
      const { name } = await served(t, { delegates: [child] }, async (flow) => {
        for (const id of ['a', 'b', 'a']) await flow.agent(child, id).catch(() => null);
        return 'done';
      });
      expect([await endOf(t, await t.start(name)), paid]).toEqual(['done', ['a', 'b']]);
    });

    test('asks before a child makes the very call of one that failed on another input', async (t) => {
      const { paid, refund } = till();
      const child = defineWorkflow({ name: 'child', tools: [refund] }, async (flow, id) => {
        await flow.tool(refund, { amount: 5 });
        if (id === 'a') throw new Error('No receipt.');
      });
      t.serve(child.tools);
      const { name } = await served(t, { delegates: [child] }, async (flow) => {
        for (const id of ['a', 'a', 'b']) await flow.agent(child, id).catch(() => null);
        return 'done';
      });
      const run = await t.start(name);
      const approval = await t.belay.approval((await t.waitFor(run, 'approval')).approvalId);
      expect([approval.requirements[0].reason, paid]).toEqual([
        expect.stringContaining('other work'),
        [5],
      ]);
      await t.decide(approval, { decision: 'approve' });
      expect([await endOf(t, run), paid]).toEqual(['done', [5, 5]]);
    });

    test('gives events to the next turns of a loop in their order, and none to the loser of a race', async (t) => {
      const bodyOf = () => async (flow) => {
        const [got, deadline] = [[], flow.sleep(600)];
        for (;;) {
          const end = flow.event('end').then(() => undefined);
          const item = await Promise.race([end, flow.event('add'), deadline]);
          if (!item) return [...got, ...(await Promise.all([flow.event('c'), flow.event('c')]))];
          if (got.push(item) === 1) await flow.ask('Go on?');
        }
      };
      const { name, worker } = await served(t, {}, bodyOf());
      const run = await t.start(name);
      const sent = [['add', 1], ['add', 2], ['add', 3], ['end'], ['c', 4], ['c', 5]];
      for (const [name, data = 0] of sent) await t.belay.sendEvent(run, name, data);
      await t.waitFor(run, 'question');
      expect((await t.belay.get(run.id)).waitingFor).toMatchObject([{ kind: 'question' }]);
      await worker.stop();
      await served(t, {}, bodyOf());
      await answer(t, run, true);
      expect(await endOf(t, run)).toEqual([1, 2, 3, 4, 5]);
    });

    test('replays a wait that equals one which was withdrawn at once', async (t, { config }) => {
      const { name } = await served(t, {}, async (flow) => {
        await Promise.race([Promise.resolve(), flow.sleep(0.2)]);
        await flow.sleep(0.2);
      });
      const exported = await t.belay.exportRun(await t.end(await t.start(name)));
      const { definition } = await t.belay.agent(name);
      expect((await replay(exported, definition, { config })).difference).toBeNull();
    });

    test('goes on from the result as it was stored, where that is not what its step returned', async (t) => {
      let begun = 0;
      const { name } = await served(t, {}, async (flow) => {
        begun++;
        const kinds = [];
        for (const side of [1, 2, 3]) {
          const image = { $file: 'image/png', data: png(side).toString('base64') };
          kinds.push('id' in (await flow.step('draw', () => image)) ? 'stored' : 'inline');
        }
        return kinds;
      });
      expect([await endOf(t, await t.start(name)), begun]).toEqual([Array(3).fill('stored'), 2]);
    });

    test('takes no sleep for the event that it races, and no Response for a failure', async (t) => {
      const { name } = await served(t, {}, async (flow) => {
        if (await Promise.race([flow.event('approved'), flow.sleep(0.01)])) return 'approved';
        return (await flow.step('pay', () => new Response('paid'))).ok ? 'paid' : 'pay again';
      });
      expect(await endOf(t, await t.start(name))).toContain('This Response is not JSON');
    });

    test('takes no step as done whose result JSON would empty', async (t) => {
      const errors = [];
      const body = async (flow) => {
        const { cache } = await flow.step('cache', () => ({ cache: new Map().set('a', 1) }));
        const used = await (async () => cache.size)().catch(({ message }) => message);
        const read = await flow
          .step('read', () => ({ paid: new Set(['A']) }), { readOnly: true })
          .catch(({ message }) => message);
        return [used, read, await flow.step('send', () => [1, 2].map(async (n) => n))];
      };
      const run = await t.start((await served(t, {}, body, errors)).name);
      await t.decide((await t.pending(run))[0], { decision: 'succeeded', result: 'sent' });
      expect([await endOf(t, run), errors]).toEqual([
        [
          expect.stringContaining('"cache" was not stored'),
          expect.stringContaining('A Map or a Set'),
          'sent',
        ],
        [expect.stringContaining('The tool send threw')],
      ]);
    });

    test('asks a person about a step whose result is lost', async (t) => {
      const { name } = await served(t, {}, async (flow) =>
        flow.step('send', () => Promise.reject(new Error('Reset.'))),
      );
      const run = await t.start(name);
      await t.decide((await t.pending(run))[0], { decision: 'succeeded', result: 'sent' });
      expect(await endOf(t, run)).toBe('sent');
    });

    for (const [change, amounts, reason] of [
      [
        'other arguments',
        [2],
        'Step 1 of the run was "refund", and this code gives it other arguments.',
      ],
      ['a step more', [1, 3], 'Step 2 of the run was "ask", and this code takes "refund" there.'],
      ['a step fewer', [], 'Step 1 of the run was "refund", and this code takes "ask" there.'],
    ])
      test(`waits for its old code, where the new has ${change}`, async (t) => {
        const { paid, refund } = till();
        const bodyOf = (first) => async (flow) => {
          for (const amount of first) await flow.tool(refund, { amount });
          return flow.tool(refund, { amount: await flow.ask('How much?') });
        };
        const old = await served(t, { tools: [refund] }, bodyOf([1]));
        const run = await t.start(old.name);
        await t.waitFor(run, 'question');
        await old.worker.stop();
        await served(t, { tools: [refund] }, bodyOf(amounts));
        await answer(t, run, 9);
        expect((await t.waitFor(run, 'old_code')).reason).toContain(reason);
        expect([(await t.belay.get(run.id)).status, paid]).toEqual(['waiting', [1]]);
        t.serve(defineWorkflow({ name: 'flow' }, bodyOf([1])).tools);
        expect([await endOf(t, run), paid]).toEqual(['paid 9', [1, 9]]);
      });

    test('says what is wrong with a body that awaits something else, and drops no step that it forgot to await', async (t) => {
      const { paid, broken, refund } = till();
      broken.add(2);
      const { name } = await served(t, { tools: [refund] }, async (flow, amount) => {
        if (amount === 0) await sleep(50);
        void flow.tool(refund, { amount }).then(() => amount === 3 && flow.sleep(1));
        return 'done';
      });
      const ends = await Promise.all(
        [0, 1, 2, 3].map(async (input) => endOf(t, await t.start(name, { input }))),
      );
      expect([ends, paid.sort()]).toEqual([
        [
          expect.stringContaining('Put that in flow.step()'),
          'done',
          expect.stringContaining('The bank is closed.'),
          expect.stringContaining('more steps to take'),
        ],
        [1, 3],
      ]);
    });

    test('waits for the approval of a call that it never awaited', async (t) => {
      const { paid, refund } = till();
      const { name } = await served(t, { tools: [refund], policy: [OVER_500] }, async (flow) => {
        void flow.tool(refund, { amount: 900 });
        return flow.step('mail', () => 'sent');
      });
      const run = await t.start(name);
      const [approval] = await t.pending(run);
      await sleep(300);
      await t.decide(approval, { decision: 'approve' });
      expect([await endOf(t, run), paid]).toEqual(['sent', [900]]);
    });

    test('hears each round once in each of two workers, however long it is', async (t) => {
      let begun = 0;
      const bodyOf = () => async (flow) => {
        begun++;
        let sum = 0;
        for (let n = 1; n <= 60; n++)
          sum += (await flow.step('add', () => String(n).padStart(200), { readOnly: true })) * 1;
        return sum;
      };
      await served(t, {}, bodyOf());
      const { name } = await served(t, {}, bodyOf());
      expect([await endOf(t, await t.start(name)), begun <= 2]).toEqual([1830, true]);
    });

    test('is cancelled while no worker is there, and meets its contracts', async (t) => {
      const flow = defineWorkflow(
        { name: 'flow', input: z.object({ n: z.number().default(3) }), output: z.number().max(5) },
        async (_flow, { n }) => n,
      );
      await t.belay.saveAgent(flow);
      const run = await t.start('flow', { input: {} });
      expect(await t.waitFor(run, 'tool')).toMatchObject({ tool: 'flow_body' });
      await t.belay.cancel(run.id);
      expect((await t.end(run)).status).toBe('cancelled');
      t.serve(flow.tools);
      const runs = await Promise.all(
        [{}, { n: 9 }, { n: 'a' }].map((input) => t.run('flow', { input })),
      );
      expect(runs.map(({ output, error }) => error?.code ?? output)).toEqual([
        3,
        'contract_violated',
        'input_rejected',
      ]);
    });

    test("has real values under pii, and keeps them from its children's models", async (t) => {
      const model = t.model(says('Noted.'));
      const clerk = defineAgent({ name: 'clerk', models: [model.name] });
      const { name } = await served(t, { pii: true, delegates: [clerk] }, async (flow, from) => {
        const to = await flow.step('look', () => 'ben@example.com', { readOnly: true });
        await flow.agent(clerk, `${from} ${to}`);
        return [from, to].map((address) => address.split('@')[0]);
      });
      expect(await endOf(t, await t.start(name, { input: 'ana@example.com' }))).toEqual([
        'ana',
        'ben',
      ]);
      expect(JSON.stringify(model.requests)).not.toContain('@example.com');
    });
  });

  test("a workflow's children do not use up its time", async (t) => {
    const child = await t.agent(t.model(() => sleep(150).then(() => ({ text: 'ok' }))));
    const flow = await t.workflow([{ loop: 3, steps: [{ agent: child }] }], {
      maxActiveSeconds: 0.1,
    });
    expect(await endOf(t, await t.start(flow))).toBe('ok');
  });
}

export function killedWorkflows(test) {
  test.alone('an async workflow outlasts a kill, and pays once', async (t, stack) => {
    const { paid, refund } = till();
    const { name } = await served(t, { tools: [refund], policy: [OVER_500] }, async (flow) => [
      await flow.tool(refund, { amount: 5 }),
      await flow.tool(refund, { amount: 900 }),
    ]);
    const run = await t.start(name);
    const [approval] = await t.pending(run);
    await stack.crash();
    await t.decide(approval, { decision: 'approve' });
    expect([await endOf(t, run), paid]).toEqual([
      ['paid 5', 'paid 900'],
      [5, 900],
    ]);
  });
}
