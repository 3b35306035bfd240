import { Belay, defineWorkflow, tool } from '@belay/sdk';
import { z } from 'zod';
import { says } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { latch, times, until } from '../support/waiting.ts';

const inputOf = ({ messages }) => messages.find(({ role }) => role === 'user').content;
const numbers = (count) => Array.from({ length: count }, (_, i) => `n${i}`);

export const resultsOf = (t, batch) => Array.fromAsync(t.belay.batchResults(batch));
const fieldOf = async (t, batch, field) => (await resultsOf(t, batch)).map((one) => one[field]);
const counted = (t, batch, wanted) =>
  until(async () => {
    const now = await t.belay.batch(batch.id);
    return Object.entries(wanted).every(([name, count]) => now.counts[name] === count) && now;
  });

/** Its model refunds the amount that is its input, and then does what `after` says. */
export async function refunder(t, definition, after = () => ({ text: 'done' })) {
  const model = t.model((seen) =>
    seen.results.length > 0
      ? after(seen)
      : { calls: [['refund', { amount: Number(inputOf(seen)) }]] },
  );
  return t.agent(model, { tools: [REFUND], ...definition });
}

export function batches(test) {
  describe('a batch', () => {
    test('runs each input once, so many at a time, and gives the results in order', async (t) => {
      const [full, seen] = [latch(), { open: 0, most: 0 }];
      const model = t.model(async (request) => {
        seen.most = Math.max(seen.most, ++seen.open);
        if (seen.open === 3) full.open();
        await full;
        seen.open--;
        return { text: `saw ${inputOf(request)}` };
      });
      const request = { agent: await t.agent(model), inputs: numbers(9), id: 'b', concurrency: 3 };
      const answers = await times(3, () => t.api('POST', '/v1/batches', request));
      expect(answers.map(({ body }) => body.id)).toEqual(['b', 'b', 'b']);
      const { counts, status, usage } = await t.belay.waitForBatch('b');
      expect([counts, status, usage.inputTokens]).toEqual([
        { open: 0, completed: 9, failed: 0 },
        'ended',
        90,
      ]);
      expect([seen.most, model.requests.length]).toEqual([3, 9]);
      expect(await fieldOf(t, 'b', 'output')).toEqual(numbers(9).map((n) => `saw ${n}`));

      const { body: page } = await t.api('GET', '/v1/batches/b/results?after=5&limit=2');
      expect(page).toMatchObject({ items: [{ index: 6 }, { index: 7 }], next: '7' });
      expect((await t.belay.get(page.items[0].runId)).labels).toEqual({
        'belay.batch': 'b',
        'belay.index': '6',
      });
      expect((await t.api('POST', '/v1/batches', request)).status).toBe(200);
      expect((await t.belay.batches()).items).toMatchObject([{ id: 'b', counts }]);
      expect((await t.belay.batches({ agent: 'other' })).items).toEqual([]);
    });

    test('takes pages in order and again, starts after the last, and refuses what differs', async (t) => {
      const first = { agent: await t.agent('echo'), id: 'b', inputs: ['a', 'b'], total: 5 };
      const answer = async (path, body) => {
        const { status, body: got } = await t.api('POST', `/v1/batches${path}`, body);
        return `${status} ${got.detail ?? got.received}`;
      };
      const page = (offset, ...inputs) => answer('/b/inputs', { offset, inputs });
      expect(await answer('', first)).toBe('201 2');
      expect(await page(3, 'd')).toMatch(/^409 .*has 2 inputs so far/);
      expect([await page(1, 'b', 'c'), await page(1, 'b', 'c')]).toEqual(['200 3', '200 3']);
      expect(await page(2, 'x', 'd')).toMatch(/^409 .*another input at index 2/);
      expect(await page(3, 'd', 'e', 'f')).toMatch(/^422 .*total of 5/);
      expect(await answer('', { ...first, inputs: ['a', 'x'] })).toMatch(/^409 .*index 1/);
      expect(await answer('', { ...first, total: 2 })).toMatch(/^409 .*number of inputs/);
      expect(await answer('', { ...first, budget: { usd: '1' } })).toMatch(/^409 .*budget/);
      expect(await answer('', { ...first, id: 'c', total: 1 })).toMatch(/^422 total/);
      expect(await answer('', { ...first, id: 'c', agent: 'none' })).toMatch(/^404/);
      expect([(await t.belay.batch('b')).status, await fieldOf(t, 'b', 'runId')]).toEqual([
        'receiving',
        Array(5).fill(null),
      ]);

      const rivals = await Promise.all([page(3, 'd', 'e'), page(3, 'y', 'z')]);
      expect(rivals.map((one) => one.slice(0, 3)).sort()).toEqual(['200', '409']);
      await t.belay.waitForBatch('b');
      expect((await fieldOf(t, 'b', 'output')).join('')).toBe(
        rivals[0] === '200 5' ? 'abcde' : 'abcyz',
      );
    });

    test('takes inputs from a stream, large ones too', async (t) => {
      const inputs = ['a'.repeat(600_000), 'b'.repeat(600_000), 'c'];
      const batch = await t.belay.startBatch(await t.agent(t.model(says('ok'))), inputs.values(), {
        total: 3,
      });
      expect((await t.belay.waitForBatch(batch)).counts.completed).toBe(3);
    });

    test('fails only the input that does not fit, and retries it on the mended agent', async (t) => {
      const save = (type) => t.agent('echo', { name: 'typed', input: { schema: { type } } });
      const batch = await t.belay.startBatch(await save('string'), ['a', 7, 'c']);
      await t.belay.waitForBatch(batch);
      expect(await resultsOf(t, batch)).toMatchObject([
        { output: 'a' },
        { index: 1, status: 'failed', error: { code: 'input_rejected' } },
        { output: 'c' },
      ]);
      await save(['string', 'number']);
      await t.belay.retryBatch(batch.id);
      await t.belay.waitForBatch(batch);
      expect(await fieldOf(t, batch, 'output')).toEqual(['a', '7', 'c']);
    });

    test('retries only its failures, pays none again, and follows a resume by hand', async (t) => {
      const [paid, down] = [t.pay(), new Set(['2', '3', '4'])];
      const agent = await refunder(t, {}, (seen) =>
        down.has(inputOf(seen)) ? { status: 400 } : { text: 'done' },
      );
      const batch = await t.belay.startBatch(agent, ['1', '2', '3', '4']);
      expect((await t.belay.waitForBatch(batch)).counts).toEqual({
        open: 0,
        completed: 1,
        failed: 3,
      });
      const before = await fieldOf(t, batch, 'runId');
      down.delete('2');
      await t.belay.resume(before[1]);
      await counted(t, batch, { completed: 2 });

      down.delete('3');
      expect((await t.belay.retryBatch(batch.id)).counts).toEqual({
        open: 2,
        completed: 2,
        failed: 0,
      });
      const { counts, usage } = await t.belay.waitForBatch(batch);
      expect([counts, usage.outputTokens, paid.sort()]).toEqual([
        { open: 0, completed: 3, failed: 1 },
        70,
        [1, 2, 3, 4],
      ]);
      expect((await fieldOf(t, batch, 'runId')).map((id, i) => id === before[i])).toEqual([
        true,
        false,
        false,
        false,
      ]);
    });

    test('leaves a failure alone that cannot be resumed and has had an effect', async (t) => {
      const paid = t.pay();
      const steps = [
        { tool: 'refund', arguments: { amount: '{{ input.amount }}' } },
        { tool: 'refund', arguments: { amount: '{{ input.missing }}' } },
      ];
      const batch = await t.belay.startBatch(await t.workflow(steps, { tools: [REFUND] }), [
        { amount: 5 },
      ]);
      await t.belay.waitForBatch(batch);
      await t.belay.retryBatch(batch.id);
      await t.belay.waitForBatch(batch);
      expect([await resultsOf(t, batch), paid]).toMatchObject([
        [{ status: 'failed', notRetried: expect.stringContaining('could call refund again') }],
        [5],
      ]);
    });

    test('holds its runs, their children and their retries to one cap, which a retry can raise', async (t) => {
      const model = t.model(() => ({ text: 'ok', usage: { input: 0, output: 1000 } }));
      const child = await t.agent(model, { maxOutputTokens: 1000 });
      const agent = await t.workflow([{ agent: child, input: '{{ input }}' }]);
      const batch = await t.belay.startBatch(agent, numbers(6), { budget: { tokens: 3900 } });
      const capped = await t.belay.waitForBatch(batch);
      expect([capped.counts, capped.usage.outputTokens]).toEqual([
        { open: 0, completed: 3, failed: 3 },
        3000,
      ]);
      expect((await fieldOf(t, batch, 'error')).find(Boolean).message).toContain(
        `The budget of the batch ${batch.id}`,
      );
      await t.belay.retryBatch(batch.id);
      expect([(await t.belay.waitForBatch(batch)).counts.failed, model.requests.length]).toEqual([
        3, 3,
      ]);

      for (const budget of [{ tokens: 10 }, { usd: '9' }])
        expect((await t.api('POST', `/v1/batches/${batch.id}/retry`, { budget })).status).toBe(422);
      await t.belay.retryBatch(batch.id, { budget: { tokens: 5900 } });
      expect([(await t.belay.waitForBatch(batch)).counts.failed, model.requests.length]).toEqual([
        1, 5,
      ]);
    });

    test('goes on past runs that wait for a person, and a cancel stops all that are open', async (t) => {
      const paid = t.pay();
      const agent = await refunder(t, { policy: [OVER_500] });
      const batch = await t.belay.startBatch(agent, ['900', '901', '1', '2'], { concurrency: 1 });
      const { status, usage } = await counted(t, batch, { completed: 2, waiting: 2 });
      expect([status, usage.outputTokens]).toEqual(['waiting', 60]);
      const [{ waitingFor }] = await resultsOf(t, batch);
      await t.belay.approval(waitingFor[0].approvalId, { waitSeconds: 60 });
      await t.belay.decide(waitingFor[0].approvalId, { decision: 'approve' });
      await counted(t, batch, { completed: 3 });

      await t.belay.cancelBatch(batch.id);
      expect((await t.belay.waitForBatch(batch)).status).toBe('cancelled');
      expect([await fieldOf(t, batch, 'status'), paid]).toEqual([
        ['completed', 'cancelled', 'completed', 'completed'],
        [1, 2, 900],
      ]);
      expect((await t.api('POST', `/v1/batches/${batch.id}/retry`)).status).toBe(409);
    });

    test('starts no more runs than its concurrency under a pause, and none after a cancel', async (t) => {
      const agent = await t.agent('echo');
      await t.belay.pause({ agent });
      const batch = await t.belay.startBatch(agent, numbers(5), { concurrency: 2 });
      await until(async () => (await t.belay.runs({ status: 'waiting' })).items.length === 2);
      await t.belay.cancelBatch(batch.id);
      expect((await t.belay.waitForBatch(batch)).counts).toEqual({
        open: 0,
        completed: 0,
        failed: 0,
        cancelled: 5,
      });
      expect((await fieldOf(t, batch, 'runId')).map(Boolean)).toEqual([
        true,
        true,
        false,
        false,
        false,
      ]);
    });

    test('gives a caller no more choice than a run does', async (t) => {
      for (const maxTurns of [3, 4]) await t.agent('echo', { name: 'held', maxTurns });
      const caller = await t.person('caller', ['caller'], { agents: ['held'] });
      const request = { agent: 'held', inputs: ['a'] };
      const statusOf = async (more) =>
        (await caller.api('POST', '/v1/batches', { ...request, ...more })).status;
      expect([
        await statusOf({ agentVersion: 1 }),
        await statusOf({ agent: 'other' }),
        await statusOf(),
      ]).toEqual([422, 403, 201]);
    });
  });
}

export function killedBatches(test) {
  test.alone(
    'a batch of async workflows outlasts a kill, and pays each input once',
    async (t, stack) => {
      const [paid, restarted] = [[], latch()];
      const input = z.object({ amount: z.number() });
      const refund = tool({
        name: 'refund',
        input,
        idempotent: true,
        async run({ amount }, { idempotencyKey }) {
          paid.push([amount, idempotencyKey]);
          // So the kill finds runs that have ended, that wait and that work, and inputs that have none.
          if (amount > 2) await restarted;
          return amount;
        },
      });
      const flow = defineWorkflow(
        { name: 'pays', input, tools: [refund], policy: [OVER_500] },
        (steps, args) => steps.tool(refund, args),
      );
      const amounts = Array.from({ length: 16 }, (_, i) => (i === 1 ? 900 : i));
      const program = new Belay({ url: stack.url, key: t.key, retrySeconds: 200 });
      const send = () =>
        program.startBatch(
          flow,
          amounts.map((amount) => ({ amount })),
          { id: 'b', concurrency: 2 },
        );
      try {
        await send();
        await until(() => paid.length >= 4);
        await stack.crash().finally(restarted.open);
        await send();
        await counted(t, { id: 'b' }, { completed: 15, waiting: 1 });
        await t.decide((await t.pending({}))[0], { decision: 'approve' });
        await t.belay.waitForBatch('b');
      } finally {
        await program.close();
      }
      expect(await fieldOf(t, 'b', 'output')).toEqual(amounts);
      expect(new Set(paid.map(String)).size).toBe(16);
    },
  );
}
