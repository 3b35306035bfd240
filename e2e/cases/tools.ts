import { callsThenDone } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { sleep, times, until } from '../support/waiting.ts';

const briefLease = (extra) => ({ tools: [{ ...REFUND, leaseSeconds: 1, ...extra }] });
const LOST = { error: { message: 'The connection dropped.', outcomeUnknown: true } };

export function tools(test) {
  describe('the gate', () => {
    test('tells the model of each refusal, and hands none of them out', async (t) => {
      const model = t.model(
        callsThenDone(
          ['refnud', {}],
          ['refund', '{"amount":'],
          ['refund', { amount: 'lots' }],
          ['refund', { amount: 13 }],
          ['delete/all', ''],
        ),
      );
      const policy = [
        { tool: 'refund', when: 'run.context.missing > args.amount', action: 'allow' },
        { tool: 'del*', action: 'deny' },
      ];
      const run = await t.run(
        await t.agent(model, { tools: [REFUND, { name: 'delete/all' }], policy }),
      );
      const codes = model.requests[1].results.map((text) => JSON.parse(text).error.code);
      expect(codes).toEqual([
        'unknown_tool',
        'invalid_arguments',
        'invalid_arguments',
        'denied',
        'denied',
      ]);
      expect([run.status, await t.claim({ tools: ['refund', 'delete/all'] })]).toEqual([
        'completed',
        [],
      ]);
    });

    test('lets rules and tools see the run', async (t) => {
      const when =
        'run.user == "ann" && run.labels.tier == "gold" && args.amount <= run.context.limit + 1';
      const policy = [
        { tool: '*', when, action: 'allow' },
        { tool: '*', action: 'deny' },
      ];
      const { run } = await t.refundRun(
        5.5,
        { policy },
        { user: 'ann', labels: { tier: 'gold' }, context: { limit: 4.5 } },
      );
      expect(await t.claimOne()).toMatchObject({
        runId: run.id,
        agent: run.agent,
        agentVersion: 1,
        attempt: 1,
        arguments: { amount: 5.5 },
        context: { limit: 4.5 },
      });
    });
  });

  describe('approvals', () => {
    test('decides the calls of one turn apart, and runs a free sibling once', async (t) => {
      const model = t.model(
        callsThenDone(...[600, 5, 700].map((amount) => ['refund', { amount }])),
      );
      const paid = t.pay();
      const run = await t.start(await t.agent(model, { tools: [REFUND], policy: [OVER_500] }));
      const approvals = await t.pending(run, 2);
      const of = (amount) => approvals.find((approval) => approval.arguments.amount === amount);
      await until(() => paid.length > 0);
      await t.decide(of(700), { decision: 'approve' });
      await t.decide(of(600), { decision: 'reject', reason: 'No.' });
      await t.end(run);
      expect([paid, model.requests[1].results]).toEqual([
        [5, 700],
        [expect.stringContaining('rejected'), 'paid', 'paid'],
      ]);

      const first = await t.belay.approvals({ limit: 1 });
      const second = await t.belay.approvals({ limit: 1, after: first.next });
      expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(
        approvals.map(({ id }) => id),
      );
      expect(second.next).toBeNull();
    });

    test('lets one of several decisions win, and takes the winner again', async (t) => {
      const { run } = await t.refundRun(4000, { policy: [OVER_500] });
      const [approval] = await t.pending(run);
      const answers = await times(6, (i) =>
        t.decide(approval, { decision: 'reject', reason: `${i}` }),
      );
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409, 409, 409]);
      const { decision } = answers.find(({ status }) => status === 200).body;
      expect((await t.decide(approval, decision)).status).toBe(200);
    });

    test('keeps an approval pending after a decision that it cannot take', async (t) => {
      const policy = [{ tool: 'refund', when: 'args.amount > 9000', action: 'deny' }, OVER_500];
      const { run } = await t.refundRun(4000, { policy });
      const [approval] = await t.pending(run);
      const refused = async (decision) => {
        const { status, body } = await t.decide(approval, decision);
        return [status, body.errors[0].path];
      };
      expect(await refused({ decision: 'modify', arguments: { amount: 'lots' } })).toEqual([
        422,
        'arguments.amount',
      ]);
      expect(await refused({ decision: 'modify', arguments: { amount: 9999 } })).toEqual([
        422,
        'arguments',
      ]);
      expect(await refused({ decision: 'retry' })).toEqual([422, 'decision']);
      expect(await refused({ decision: 'reject' })).toEqual([422, 'reason']);
      expect((await t.api('GET', `/v1/approvals/${approval.id}`)).body.status).toBe('pending');

      await t.decide(approval, { decision: 'modify', arguments: { amount: 600 } });
      expect((await t.claimOne()).arguments).toEqual({ amount: 600 });
    });

    test('goes on with the agent version that it started on', async (t) => {
      const paid = t.pay();
      const { run, model } = await t.refundRun(4000, { policy: [OVER_500] });
      const [approval] = await t.pending(run);
      await t.agent('echo', { name: run.agent });
      await t.decide(approval, { decision: 'approve' });
      expect([await t.end(run), paid, model.requests.length]).toMatchObject([
        { agentVersion: 1, output: 'done' },
        [4000],
        2,
      ]);
    });

    test.overTime(
      'counts no wait for a person or a worker as active time',
      async (t, _stack, clock) => {
        const { run } = await t.refundRun(4000, { policy: [OVER_500], maxActiveSeconds: 6 });
        const [approval] = await t.pending(run);
        await clock.advance(6100);
        await t.decide(approval, { decision: 'approve' });
        await clock.advance(6100);
        t.pay();
        expect((await t.end(run)).status).toBe('completed');
      },
    );
  });

  describe('workers', () => {
    test('hands a call to one of many workers, and repeats a claim and a settle', async (t) => {
      const { run, told } = await t.refundRun(5);
      const claims = await until(async () => {
        const answers = await times(8, (i) => t.claim({ claimId: `claim ${i}` }));
        return answers.flat().length > 0 && answers;
      });
      const [call, ...others] = claims.flat();
      expect(others).toEqual([]);
      expect(
        await t.claim({ claimId: `claim ${claims.findIndex((items) => items.length > 0)}` }),
      ).toEqual([call]);

      const stranger = { id: call.id, lease: 'guessed' };
      expect([await t.heartbeat(stranger), await t.settle(stranger, { result: 1 })]).toEqual([
        false,
        false,
      ]);
      expect([
        await t.settle(call, { result: { ok: 1 } }),
        await t.settle(call, { result: 2 }),
      ]).toEqual([true, true]);
      await t.end(run);
      expect(told()).toBe('{"ok":1}');
    });

    test('deals nothing to a worker that has hung up', async (t, stack) => {
      const body = JSON.stringify({ tools: ['refund'], waitSeconds: 60 });
      const init = {
        method: 'POST',
        body,
        headers: { authorization: `Bearer ${t.key}` },
        signal: AbortSignal.timeout(500),
      };
      await expect(fetch(`${stack.url}/v1/tool-calls/claim`, init)).rejects.toThrow();
      const { run } = await t.refundRun(5);
      await until(async () => (await t.belay.get(run.id)).waitingFor[0].kind === 'tool');
      await sleep(1200);
      expect((await t.claimOne()).attempt).toBe(1);
    });

    test('asks an operator when a lease lapses, and never hands the call out again', async (t) => {
      const { run, told, model } = await t.refundRun(5, briefLease());
      const call = await t.claimOne();
      const [approval] = await t.pending(run);
      expect(approval).toMatchObject({
        kind: 'outcome_unknown',
        expiresAt: null,
        callId: call.idempotencyKey,
      });
      await until(async () => (await t.belay.get(run.id)).status === 'waiting');
      expect([await t.claim(), await t.heartbeat(call)]).toEqual([[], false]);
      // The model gets no turn in which it could repeat the call under a new id.
      expect(model.requests).toHaveLength(1);

      await t.decide(approval, { decision: 'failed', reason: 'The bank has no record.' });
      await t.end(run);
      expect(JSON.parse(told()).error).toEqual({
        code: 'tool_failed',
        message: 'The bank has no record.',
      });
      expect(await t.settle(call, { result: 'late' })).toBe(false);
    });

    test('takes a late result while the operator has not decided', async (t) => {
      const { run, told } = await t.refundRun(5, briefLease());
      const call = await t.claimOne();
      const [approval] = await t.pending(run);
      expect(await t.settle(call, { result: 'late' })).toBe(true);
      await t.end(run);
      expect([told(), (await t.decide(approval, { decision: 'retry' })).status]).toEqual([
        'late',
        409,
      ]);
    });

    test("retries on the operator's word, under the same key", async (t) => {
      const { run, told } = await t.refundRun(5);
      const first = await t.claimOne();
      await t.settle(first, LOST);
      await t.decide((await t.pending(run))[0], { decision: 'retry' });
      const second = await t.claimOne();
      expect(second).toMatchObject({ attempt: 2, idempotencyKey: first.idempotencyKey });
      await t.settle(second, LOST);
      await t.decide((await t.pending(run))[0], { decision: 'succeeded', result: 'by hand' });
      await t.end(run);
      expect(told()).toBe('by hand');
    });

    test('retries an idempotent tool by itself, and fences the old lease', async (t) => {
      const { run, told } = await t.refundRun(5, briefLease({ idempotent: true }));
      const [first, second] = [await t.claimOne(), await t.claimOne()];
      expect(second).toMatchObject({ attempt: 2, idempotencyKey: first.idempotencyKey });
      expect([
        await t.settle(first, { result: 'old' }),
        await t.settle(second, { result: 'new' }),
      ]).toEqual([false, true]);
      await t.end(run);
      expect([told(), (await t.belay.approvals()).items]).toEqual(['new', []]);
    });

    test('times a run out while a worker is at it', async (t) => {
      const { run } = await t.refundRun(5, { maxActiveSeconds: 5 });
      const call = await t.claimOne();
      await until(async () => !(await t.heartbeat(call)));
      await t.settle(call, LOST);
      expect((await t.end(run)).error.code).toBe('timeout');
    });
  });

  describe('cancel', () => {
    test('withdraws a pending approval and a queued call', async (t) => {
      const model = t.model(callsThenDone(['refund', { amount: 4000 }], ['refund', { amount: 5 }]));
      const run = await t.start(await t.agent(model, { tools: [REFUND], policy: [OVER_500] }));
      const [approval] = await t.pending(run);
      expect((await t.api('POST', `/v1/runs/${run.id}/cancel?wait=60`)).body.status).toBe(
        'cancelled',
      );
      expect([(await t.decide(approval, { decision: 'approve' })).status, await t.claim()]).toEqual(
        [409, []],
      );
    });

    test('waits for a call that a worker holds, and records its result', async (t) => {
      const { run, model } = await t.refundRun(5);
      const call = await t.claimOne();
      await t.belay.cancel(run.id);
      await until(async () => !(await t.heartbeat(call)));
      expect((await t.belay.get(run.id)).status).toBe('running');
      await t.settle(call, { result: 'paid' });
      expect([(await t.end(run)).status, model.requests.length]).toEqual(['cancelled', 1]);
      expect((await t.events(run)).at(-2)).toMatchObject({
        type: 'tool.finished',
        data: { result: 'paid' },
      });
    });

    test('withdraws the question about an unknown outcome, and says that it is unknown', async (t) => {
      const { run } = await t.refundRun(5);
      await t.settle(await t.claimOne(), LOST);
      await t.pending(run);
      await t.belay.cancel(run.id);
      await t.end(run);
      expect((await t.belay.approvals()).items).toMatchObject([{ status: 'withdrawn' }]);
      expect((await t.events(run)).at(-2).data.error.code).toBe('outcome_unknown');
    });
  });
}
