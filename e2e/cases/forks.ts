import { callsThenDone, says, writes, inTurn } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';

export function forks(test) {
  describe('a fork', () => {
    const forked = async (t, run, request) => t.end(await t.belay.fork(run, request));
    const seqsOf = async (t, run, type) =>
      (await t.events(run)).flatMap((event) => (event.type === type ? event.seq : []));

    test('pays nothing again from any step, nor does a fork of it', async (t) => {
      const paid = t.pay();
      const { run, told } = await t.refundRun(900, { policy: [OVER_500] });
      await t.decide((await t.pending(run))[0], { decision: 'approve' });
      await t.end(run);
      for (const { seq } of await t.events(run)) {
        const fork = await forked(t, run, { seq });
        expect([seq, fork.output, fork.forkedFrom, told()]).toEqual([
          seq,
          'done',
          run.id,
          expect.stringContaining('paid'),
        ]);
        if (seq === 1) expect((await forked(t, fork)).output).toBe('done');
      }
      expect(paid).toEqual([900]);
    });

    test('goes on with another model, prompt and input, and keeps the earlier turns', async (t) => {
      t.pay();
      const { run } = await t.refundRun(5, { instructions: 'Old.' });
      await t.end(run);
      const [other, seq] = [t.model(says('other')), (await seqsOf(t, run, 'model.answered'))[1]];
      const fork = await forked(t, run, {
        seq,
        models: [other.name],
        instructions: 'New.',
        input: 'And now?',
      });
      expect([
        fork.output,
        fork.usage.costUsd,
        other.requests[0].messages.map(({ content }) => content || ''),
      ]).toEqual(['other', '0.02', ['New.', 'go', '', 'paid', 'And now?']]);
      await forked(t, run, { models: [other.name], input: 'Instead.' });
      expect(other.requests[1].messages.map(({ content }) => content)).toEqual([
        'Old.',
        'Instead.',
      ]);
    });

    for (const idempotent of [false, true])
      test(`asks a person before the same tool runs with other arguments, with idempotent ${idempotent}`, async (t) => {
        const paid = t.pay();
        const { run } = await t.refundRun(5, { tools: [{ ...REFUND, idempotent }] });
        await t.end(run);
        const fork = await t.belay.fork(run, {
          models: [t.model(callsThenDone(['refund', { amount: 5.5 }])).name],
        });
        const [approval] = await t.pending(fork);
        expect([approval.reason, paid]).toEqual([expect.stringContaining(run.id), [5]]);
        await t.decide(approval, { decision: 'approve' });
        expect([(await t.end(fork)).output, paid]).toEqual(['done', [5, 5.5]]);
      });

    async function failedBeforePaying(t) {
      const refusal = { status: 400, body: { error: { message: 'No.' } } };
      const pays = callsThenDone(['refund', { amount: 5 }]);
      const model = t.model((seen) => (seen.count === 1 ? refusal : pays(seen)));
      return t.run(await t.agent(model, { tools: [REFUND] }));
    }

    test('shares its effects with later forks, and keeps a resumption from repeating them', async (t) => {
      const [paid, run] = [t.pay(), await failedBeforePaying(t)];
      const first = await forked(t, run);
      expect([first.output, (await forked(t, run)).output]).toEqual(['done', 'done']);
      await expect(t.belay.resume(run)).rejects.toThrow(`"${first.id}" has since called refund`);
      expect(paid).toEqual([5]);
    });

    test('asks a person while another fork or a resumption is open', async (t) => {
      const run = await failedBeforePaying(t);
      const resumed = await t.belay.resume(run);
      const call = await t.claimOne();
      const forks = await Promise.all([t.belay.fork(run), t.belay.fork(run)]);
      for (const fork of forks)
        expect((await t.pending(fork))[0].reason).toContain(`${resumed.id}, which does the same`);
      await t.settle(call, { result: 'paid' });
      expect([(await t.end(resumed)).output, await t.claim()]).toEqual(['done', []]);
      expect((await t.belay.resume(run)).id).toBe(resumed.id);
    });

    test('refuses another pii midway, and a tool to repeat that was never called', async (t) => {
      t.pay();
      const { run } = await t.refundRun(5);
      await t.end(run);
      const definition = { ...(await t.belay.agent(run.agent)).definition, pii: true };
      const seq = (await seqsOf(t, run, 'model.answered'))[1];
      await expect(t.belay.fork(run, { seq, definition })).rejects.toThrow(/another pii/);
      await expect(t.belay.fork(run, { repeatEffects: ['refnd'] })).rejects.toThrow(
        /mean "refund"/,
      );
    });

    test('makes a call again when it is asked to, with a new approval and a new key', async (t) => {
      const { run } = await t.refundRun(900, { policy: [OVER_500] });
      const keyOf = async (one) => {
        await t.decide((await t.pending(one))[0], { decision: 'approve' });
        const call = await t.claimOne();
        await t.settle(call, { result: 'paid' });
        await t.end(one);
        return call.idempotencyKey;
      };
      const first = await keyOf(run);
      const [seq] = await seqsOf(t, run, 'tool.requested');
      expect(await keyOf(await t.belay.fork(run, { seq, repeatEffects: ['refund'] }))).not.toBe(
        first,
      );
    });

    test('does not pay again through a child, code or a workflow', async (t) => {
      const paid = t.pay();
      const child = await t.agent(t.model(callsThenDone(['refund', { amount: 1 }])), {
        tools: [REFUND],
      });
      const lead = t.model(({ results, count }) =>
        results.length > 0 ? { text: 'done' } : { calls: [[child, { input: `task ${count}` }]] },
      );
      const coder = t.model(({ results }) =>
        results.length > 0
          ? { text: 'done' }
          : { calls: writes('return await tools.refund({ amount: 2 });') },
      );
      const agents = [
        await t.agent(lead, { delegates: [child] }),
        await t.agent(coder, { strategy: 'code-act', tools: [REFUND] }),
        await t.workflow([{ tool: 'refund', arguments: { amount: 3 } }, { value: 'done' }], {
          tools: [REFUND],
        }),
      ];
      for (const agent of agents) {
        const run = await t.run(agent);
        const ends = await Promise.all(
          (await t.events(run)).map(({ seq }) => forked(t, run, { seq })),
        );
        expect(new Set(ends.map(({ output, error }) => error ?? output))).toEqual(
          new Set([run.output]),
        );
      }
      expect(paid).toEqual([1, 2, 3]);
    });

    test('takes a call whose outcome is unknown as made, and refuses an open run', async (t) => {
      const { run, told } = await t.refundRun(5);
      const call = await t.claimOne();
      await expect(t.belay.fork(run)).rejects.toMatchObject({ code: 'conflict' });
      await t.settle(call, { error: { message: 'Lost.', outcomeUnknown: true } });
      await t.pending(run);
      await t.end(await t.belay.cancel(run));
      expect([(await forked(t, run)).output, told(), await t.claim()]).toEqual([
        'done',
        expect.stringContaining('outcome_unknown'),
        [],
      ]);
      await expect(t.belay.fork(run, { seq: 999 })).rejects.toMatchObject({
        errors: [{ path: 'seq' }],
      });
    });

    test('is erased with its source, and leaves that alone when it is erased itself', async (t) => {
      const run = await t.run(await t.agent('echo'));
      const [first, second] = [await forked(t, run), await forked(t, run)];
      const erased = async ({ id }) =>
        (await t.api('POST', '/v1/erasures', { runId: id })).body.items.map(({ runId }) => runId);
      expect(await erased(first)).toEqual([first.id]);
      expect(await erased(run)).toEqual(expect.arrayContaining([run.id, second.id]));
    });

    test('reads its thread as it was then, and adds nothing to it', async (t) => {
      const model = t.model(inTurn('one', 'two', 'forked', 'three'));
      const agent = await t.agent(model);
      await t.run(agent, { input: 'a', threadId: 't' });
      await forked(t, await t.run(agent, { input: 'b', threadId: 't' }));
      await t.run(agent, { input: 'c', threadId: 't' });
      expect(
        model.requests
          .slice(2)
          .map(({ messages }) => messages.map(({ content }) => content).join(' ')),
      ).toEqual(['a one b', 'a one b two c']);
    });
  });
}
