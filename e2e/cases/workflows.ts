import { cel, defineAgent, defineWorkflow, tool, ToolError } from '@belay/sdk';
import { z } from 'zod';
import { inTurn, says } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { latch, until } from '../support/waiting.ts';

const pay = (amount) => ({ tool: 'refund', arguments: { amount } });
const BREAKS = { id: 'breaks', value: '{{ input.nothing }}' };

export function workflows(test) {
  describe('a workflow', () => {
    const outputOf = async (t, steps, input, more) => {
      const run = await t.run(await t.workflow(steps, more), { input });
      return run.error ?? run.output;
    };

    test('calls a tool, an agent and a person in sequence, and takes no data for a template', async (t) => {
      const paid = t.pay();
      const steps = [
        { id: 'receipt', ...pay('{{ input.amount * 2 }}') },
        { agent: await t.agent('echo'), input: '{{ previous }}: {{ input.note }}' },
        { sleep: 0.1 },
        { id: 'ok', ask: 'Is "{{ previous }}" right?', schema: { type: 'boolean' } },
        { event: 'shipped' },
        { value: { ok: '{{ steps.ok }}', parcel: '{{ previous }}', user: '{{ run.user }}' } },
      ];
      const flow = await t.workflow(steps, { tools: [REFUND], policy: [OVER_500] });
      const run = await t.start(flow, { input: { amount: 450, note: '{{ 1 + 1 }}' }, user: 'ana' });
      await t.belay.sendEvent(run, 'shipped', 7);
      await t.decide((await t.pending(run))[0], { decision: 'approve' });
      const { question, questionId } = await t.waitFor(run, 'question');
      await t.belay.answer(run, questionId, false);
      expect([question, (await t.end(run)).output, paid]).toEqual([
        'Is "paid: {{ 1 + 1 }}" right?',
        { ok: false, parcel: 7, user: 'ana' },
        [900],
      ]);
    });

    test('reads braces inside an expression, and real values in a condition', async (t) => {
      expect(await outputOf(t, [{ value: '{{ {"a": {"b": "}}"}} }}' }], '')).toEqual({
        a: { b: '}}' },
      });
      const when = 'input.mail.endsWith("@acme.com")';
      const steps = [{ branch: [{ when, steps: [{ value: 'ours: {{ input.mail }}' }] }] }];
      expect(await outputOf(t, steps, { mail: 'ana@acme.com' }, { pii: true })).toBe(
        'ours: ana@acme.com',
      );
    });

    test('cancels the child of another lane when one fails', async (t) => {
      const child = await t.workflow([{ ask: 'Sure?' }]);
      const parallel = { waits: [{ agent: child }], fails: [{ event: 'go' }, BREAKS] };
      const run = await t.start(await t.workflow([{ parallel }]), { input: {} });
      const { runId } = await t.waitFor(run, 'question');
      await t.belay.sendEvent(run, 'go');
      expect((await t.end(run)).error.message).toContain('"breaks"');
      expect((await t.belay.get(runId)).status).toBe('cancelled');
    });

    test('runs onFailure when it is out of steps', async (t) => {
      const paid = t.pay();
      const steps = [
        { map: '{{ input }}', steps: [] },
        { map: [1], steps: [] },
      ];
      const error = await outputOf(t, steps, Array(9999).fill(0), {
        tools: [REFUND],
        onFailure: [pay(1)],
      });
      expect([error.message, paid]).toEqual([expect.stringContaining('10000 steps'), [1]]);
    });

    test('names what could only go wrong in a run', async (t) => {
      const child = await t.agent('echo', { instructions: '{{who}}', variables: { who: null } });
      const input = { schema: { type: 'object', properties: { text: {} } } };
      const cases = [
        [{ steps: [{ value: { '{ input.x }': null } }] }, 'steps[0].value', /in quotes/],
        [{ steps: [{ value: '{{ input.x }' }] }, 'steps[0].value', /never closed/],
        [{ input, steps: [{ value: '{{ input.txet }}' }] }, 'steps[0].value', /"text"/],
        [{ steps: [{ agent: child }] }, 'steps[0].agent', /needs the variable "who"/],
        [
          {
            steps: [{ agent: child }],
            variables: { who: 'me' },
            limits: [{ tool: 'refund', max: 1 }],
          },
          'limits[0].tool',
          /none of this agent's own tools/,
        ],
      ];
      for (const [definition, path, message] of cases)
        expect(await t.faultsOf(definition)).toEqual([
          { path, message: expect.stringMatching(message) },
        ]);
      const schedule = { agent: child, input: '', everySeconds: 3600 };
      await expect(t.belay.saveSchedule('s', schedule)).rejects.toThrow(/variables.who/);
      const typed = { ...schedule, agent: await t.agent('echo', { input }) };
      await expect(t.belay.saveSchedule('s', typed)).rejects.toThrow(/input: .*object/);
    });

    test('branches by CEL', async (t) => {
      const branch = [
        { when: 'input > 10', steps: [{ value: 'large' }] },
        { when: 'input > 1', steps: [{ value: 'small' }] },
      ];
      expect(
        await Promise.all([11, 2, 0].map((input) => outputOf(t, [{ branch }], input))),
      ).toEqual(['large', 'small', 0]);
    });

    test("branches by a model's choice, which is repaired and paid for", async (t) => {
      const model = t.model(inTurn('{"choice": "neither"}', '{"choice": "shipping"}'));
      const options = {
        billing: { description: 'Money.', steps: [{ value: 'b' }] },
        shipping: { steps: [{ value: 's {{ previous }}' }] },
      };
      const flow = await t.workflow([{ choose: 'Which team?', options }], { models: [model.name] });
      await t.api('PUT', '/v1/policy', { rules: [{ tool: '*', action: 'deny' }] });
      expect(await t.run(flow, { input: 'parcel' })).toMatchObject({
        output: 's parcel',
        usage: { costUsd: '0.04' },
      });
      expect(JSON.stringify(model.requests[0].messages)).toMatch(
        /billing: Money.*Which team.*parcel/,
      );
    });

    test('lets one lane go on while another waits, and merges them', async (t) => {
      const paid = t.pay();
      const parallel = { gated: [pay(900)], free: [pay(1), pay(2), { value: 3 }] };
      const flow = await t.workflow(
        [{ parallel, merge: '{{ results.gated }} {{ results.free }}' }],
        { tools: [REFUND], policy: [OVER_500] },
      );
      const run = await t.start(flow);
      await until(() => paid.length === 2);
      await t.decide((await t.pending(run))[0], { decision: 'approve' });
      expect([(await t.end(run)).output, paid]).toEqual(['paid 3', [1, 2, 900]]);
    });

    test('maps in order, with no more at once than it may', async (t) => {
      const [open, running] = [latch(), { now: 0, most: 0 }];
      const run = async ({ n }) => {
        running.most = Math.max(running.most, ++running.now);
        if (running.now === 3) open.open();
        await open;
        running.now--;
        return n * n;
      };
      const square = tool({ name: 'square', input: z.object({ n: z.number() }), run });
      t.serve([square]);
      const step = {
        map: '{{ input }}',
        concurrency: 3,
        steps: [{ tool: 'square', arguments: { n: '{{ item + index }}' } }],
      };
      expect([
        await outputOf(t, [step], [1, 1, 1, 1, 1, 1, 1], { tools: [square] }),
        running.most,
      ]).toEqual([[1, 4, 9, 16, 25, 36, 49], 3]);
      expect(await outputOf(t, [step], [], { tools: [square] })).toEqual([]);
    });

    test('loops until its condition or its bound, and takes a bounded number of steps', async (t) => {
      const doubling = (loop) => [
        { loop, until: 'steps.twice > 20', steps: [{ id: 'twice', value: '{{ previous * 2 }}' }] },
      ];
      expect([await outputOf(t, doubling(9), 1), await outputOf(t, doubling(3), 1)]).toEqual([
        32, 8,
      ]);
      const endless = [{ loop: 1000, steps: [{ loop: 1000, steps: [] }] }];
      expect((await outputOf(t, endless, 1)).message).toContain('up to 10000 steps');
      const swelling = [{ loop: 100, steps: [{ value: ['{{ previous }}', '{{ previous }}'] }] }];
      expect((await outputOf(t, swelling, 'x'.repeat(1000))).message).toContain('Pass on less');
    });

    test('takes a fallback, and runs its step on failure before it fails', async (t) => {
      const paid = t.pay();
      expect(
        await outputOf(
          t,
          [{ ...BREAKS, fallback: [{ value: '{{ error.step }} {{ error.code }}' }] }],
          {},
        ),
      ).toBe('breaks invalid_step');
      const onFailure = [pay('{{ steps.first + size(error.step) }}')];
      const flow = await t.workflow([{ id: 'first', value: 10 }, BREAKS, pay(1)], {
        tools: [REFUND],
        onFailure,
      });
      const run = await t.run(flow, { input: {} });
      expect([run.error, paid]).toEqual([
        { code: 'step_failed', message: expect.stringMatching(/"breaks" failed.*input.nothing/) },
        [16],
      ]);
      expect((await t.api('POST', `/v1/runs/${run.id}/resume`)).status).toBe(409);
      await until(async () => (await t.belay.runs({ status: 'failed' })).items.length);
      expect(await t.belay.resumeAll({})).toEqual([]);
    });

    test('ends the waits of the other lanes when one fails, and lets a call that is out finish', async (t) => {
      const inner = {
        gated: [pay(900)],
        out: [pay(1), pay(2)],
        asks: [{ ask: 'Well?' }],
        fails: [{ event: 'go' }, BREAKS],
      };
      const parallel = {
        inner: [{ parallel: inner, fallback: [{ value: '{{ error.step }}' }] }],
        apart: [{ event: 'last' }],
      };
      const run = await t.start(
        await t.workflow([{ parallel }], { tools: [REFUND], policy: [OVER_500] }),
        { input: {} },
      );
      const [call, [{ id }]] = [await t.claimOne(), await t.pending(run)];
      await t.belay.sendEvent(run, 'go');
      await until(async () => (await t.belay.approval(id)).status === 'withdrawn');
      expect(await t.heartbeat(call)).toBe(true);
      await t.settle(call, { result: 'paid' });
      await t.belay.sendEvent(run, 'last', 1);
      expect([(await t.end(run)).output, await t.claim()]).toEqual([
        { inner: 'breaks', apart: 1 },
        [],
      ]);
    });

    test('meets its contracts, its cap and a cancel as any run does', async (t) => {
      const numeric = { schema: { type: 'object', properties: { n: { type: 'number' }, m: {} } } };
      const same = [{ value: { n: '{{ input.m }}' } }];
      const results = await Promise.all(
        [{ m: 1 }, { m: '1' }, { n: 'x' }].map((input) =>
          outputOf(t, same, input, { input: numeric, output: numeric }),
        ),
      );
      expect(results).toMatchObject([
        { n: 1 },
        { code: 'contract_violated' },
        { code: 'input_rejected' },
      ]);

      const model = t.model(() => ({ text: 'ok', usage: { input: 10, output: 100 } }));
      const many = [{ map: '{{ input }}', steps: [{ agent: await t.agent(model) }] }];
      const error = await outputOf(t, many, [...'abcdefghij'], { budget: { tokens: 500 } });
      expect([error.code, model.requests.length]).toEqual(['budget_exceeded', 3]);

      const run = await t.start(
        await t.workflow([{ sleep: 999 }], { tools: [REFUND], onFailure: [pay(1)] }),
      );
      expect((await t.belay.cancel(run)).status).toBe('cancelled');
    });

    test('is checked when it is saved', async (t) => {
      await t.agent('echo', { name: 'helper' });
      const steps = [
        { id: 'one', tool: 'refnud' },
        { id: 'one', agent: 'helpr', input: '{{ steps.later }}' },
        { tool: 'refund', arguments: { amuont: '{{ item }}' } },
        { branch: [{ steps: [{ id: 'inner', value: 1 }] }, { when: '{{ true }}', steps: [] }] },
        { id: 'later', map: 'input.orders', steps: [{ value: '{{ steps.inner }} {{ 1 + }}' }] },
        { choose: 'Which?', options: { a: { steps: [] }, b: { steps: [] } } },
        { parallel: { a: [] }, merge: '{{ results.b }}' },
      ];
      const faults = await t.faultsOf({ steps, tools: [REFUND], waits: {} });
      expect(faults.map(({ path, message }) => `${path} ${message}`)).toEqual(
        [
          /^waits /,
          /^steps\[0].tool .*"refund"/,
          /^steps\[1].id /,
          /^steps\[1].input There is no steps.later/,
          /^steps\[2].arguments There is no "item"/,
          /^steps\[2].arguments.amount /,
          /^steps\[3].branch\[0].when .*never run/,
          /^steps\[3].branch\[1].when .*braces/,
          /^steps\[4].map /,
          /^steps\[4].steps\[0].value There is no steps.inner/,
          /^steps\[4].steps\[0].value 1 \+/,
          /^steps\[5].choose /,
          /^steps\[6].merge There is no results.b/,
          /^steps\[1].agent .*"helper"/,
        ].map((one) => expect.stringMatching(one)),
      );
      const shapes = await t.faultsOf({
        steps: [{ loop: 3 }, { tool: 'a', agent: 'b' }, {}, { steps: [{ slepe: 1 }] }],
      });
      expect(shapes.map(({ path }) => path)).toEqual(
        expect.arrayContaining([
          'steps[0].steps',
          'steps[1].tool',
          'steps[2]',
          'steps[3].steps[0].slepe',
        ]),
      );
    });

    test('is written with the typed builder', async (t) => {
      const notes = [];
      const input = z.object({ n: z.number() });
      const half = tool({
        name: 'half',
        input,
        run({ n }) {
          if (n % 2) throw new ToolError('Odd.');
          return { 'the value': n / 2 };
        },
      });
      const note = tool({
        name: 'note',
        input: z.object({ text: z.string() }),
        run: ({ text }) => notes.push(text),
      });
      const echo = defineAgent({ name: 'echo', models: ['echo'] });
      const models = [t.model(says('{"choice": "stop"}')).name];
      const flow = defineWorkflow(
        { name: 'built', models, input: z.object({ rows: z.array(z.array(z.number())) }) },
        (flow, { rows }) => {
          flow.onFailure((error) => flow.tool(note, { text: error.step }));
          const halves = flow.map(rows, (row) =>
            flow.map(row, (n) =>
              flow.attempt(
                () => flow.tool(half, { n })['the value'],
                (error) => `${row[0]} ${error.message}`,
              ),
            ),
          );
          const both = flow.parallel({
            said: () => flow.agent(echo, `first: ${halves[0][0]}`),
            grown: () =>
              flow.loop({ max: 9, start: 1, until: (n) => cel`${n} > 5` }, (n) => cel`${n} * 2`),
          });
          const size = flow.branch(
            cel`${both.said} != ${'}} "x'}`,
            () => 'other',
            () => 'same',
          );
          const sure = flow.ask('Sure?', { answer: z.boolean() });
          flow.branch(cel`!${sure}`, () => flow.tool(half, { n: 1 }));
          return {
            halves,
            both,
            size,
            chosen: flow.choose('Go on?', size, { go: { run: () => 1 }, stop: { run: () => 2 } }),
          };
        },
      );
      const { output } = await t.belay.run(
        flow,
        { rows: [[2], [4, 5]] },
        { onQuestion: () => true },
      );
      await expect(
        t.belay.run(flow, { rows: [[2]] }, { onQuestion: () => false }),
      ).rejects.toMatchObject({ code: 'step_failed' });
      await t.belay.close();
      expect(output).toEqual({
        halves: [[1], [2, '4 Odd.']],
        both: { said: 'first: 1', grown: 8 },
        size: 'other',
        chosen: 2,
      });
      expect(notes).toEqual([expect.stringMatching(/^half_/)]);
    });
  });
}
