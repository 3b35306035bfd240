import { tool } from '@belay/sdk';
import { z } from 'zod';
import { request } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

/** A run whose refund has said that it finishes later. */
async function waiting(t, stack, { timeoutSeconds = 3600, ...definition } = {}) {
  const tokens = [];
  const run = (_args, { token, later }) => (tokens.push(token), later({ timeoutSeconds }));
  t.serve([tool({ name: 'refund', input: z.object({ amount: z.number() }), run })]);
  const started = await t.refundRun(5, definition);
  await until(async () => (await t.events(started.run)).some(({ type }) => type === 'tool.later'));
  const give = async (body, token = tokens[0]) =>
    (await request(stack.url, token, 'POST', '/v1/tool-results', body)).status;
  return { ...started, tokens, give };
}

export function laterResults(test) {
  describe('a tool that finishes later', () => {
    test('leaves its run waiting, until its token gives a result, once', async (t, stack) => {
      const { run, told, tokens, give } = await waiting(t, stack);
      expect(await t.belay.get(run.id)).toMatchObject({
        status: 'waiting',
        waitingFor: [{ kind: 'later', tool: 'refund', until: expect.any(String) }],
      });
      const forged = [t.key, '', `${tokens[0].slice(0, -4)}0000`, 'belay_call..x'];
      expect(await Promise.all(forged.map((token) => give({ result: 'forged' }, token)))).toEqual([
        401, 401, 401, 401,
      ]);
      expect([
        await give({}),
        (await request(stack.url, tokens[0], 'GET', '/v1/runs')).status,
      ]).toEqual([422, 401]);
      await t.belay.finishCall(tokens[0], { result: 'paid' });
      await t.end(run);
      expect([await give({ result: 'again' }), told(), tokens.length]).toEqual([200, 'paid', 1]);
    });

    test('may fail, and may be finished before its worker has said so', async (t, stack) => {
      const { run, told } = await t.refundRun(5);
      const call = await t.claimOne();
      await request(stack.url, call.token, 'POST', '/v1/tool-results', {
        error: { message: 'No funds.' },
      });
      expect(await t.settle(call, { later: { timeoutSeconds: 60 } })).toBe(true);
      await t.end(run);
      expect(told()).toContain('No funds.');
    });

    test('goes to a person at its deadline, whom a late result spares the answer', async (t, stack) => {
      const { run, told, give } = await waiting(t, stack, { timeoutSeconds: 0.2 });
      expect(await t.pending(run)).toMatchObject([{ kind: 'outcome_unknown' }]);
      expect(await give({ result: 'paid' })).toBe(200);
      await t.end(run);
      expect(told()).toBe('paid');
    });

    test('counts as unknown when its run is cancelled, and its token then gets a conflict', async (t, stack) => {
      const { run, give } = await waiting(t, stack);
      await t.belay.cancel(run.id);
      expect([(await t.end(run)).unknownCalls, await give({ result: 'paid' })]).toMatchObject([
        [{ tool: 'refund' }],
        409,
      ]);
    });
  });
}

export function killedLaterResults(test) {
  test.alone('a tool that finishes later outlasts a kill', async (t, stack) => {
    const { run, told, tokens } = await waiting(t, stack);
    await stack.crash();
    await t.belay.finishCall(tokens[0], { result: 'paid' });
    await t.end(run);
    expect([told(), tokens.length]).toEqual(['paid', 1]);
  });
}
