import { says } from '../support/provider.ts';
import { OVER_500, REFUND, request } from '../support/tenant.ts';
import { latch, times, until } from '../support/waiting.ts';

const paused = (t, run) =>
  until(async () => {
    const now = await t.belay.get(run.id);
    return now.waitingFor[0]?.kind === 'pause' && now;
  });

export function pauses(test) {
  describe('the kill switch', () => {
    test('holds an approved call of an old version, and lets it go once', async (t) => {
      const { run } = await t.refundRun(900, { policy: [OVER_500] });
      const [approval] = await t.pending(run);
      await t.agent('echo', { name: run.agent });
      const pause = await t.belay.pause({ agent: run.agent, reason: 'Incident 12' });
      const paid = t.pay();
      await t.decide(approval, { decision: 'approve' });
      expect(await paused(t, run)).toMatchObject({
        status: 'waiting',
        waitingFor: [{ kind: 'pause', tool: 'refund' }],
      });
      await until(async () => (await t.belay.runs({ status: 'waiting' })).items.length === 1);
      expect([paid, (await t.belay.pauses()).items]).toEqual([[], [pause]]);

      await t.belay.lift(pause.id);
      expect([(await t.end(run)).output, paid]).toEqual(['done', [900]]);
    });

    // Alone, since the check of spelling gives up when a crowded store takes two seconds.
    test.alone('refuses a slip for a known name, unless it is forced', async (t) => {
      const contextBlocks = [{ name: 'orders', tool: 'open_orders' }];
      await t.agent('echo', { name: 'support', tools: [REFUND], contextBlocks });
      await t.agent('echo', { name: 'support' });
      for (const [body, path, hint] of [
        [{ agent: 'Support' }, 'agent', 'Did you mean "support"?'],
        [{ agent: 'support', tool: 'refnud' }, 'tool', 'Did you mean "refund"?'],
        [{ tool: 'Open_*' }, 'tool', 'Did you mean "open_orders"?'],
        [{ agent: 'refund' }, 'agent', 'That is the name of a tool.'],
      ]) {
        expect(await t.api('POST', '/v1/pauses', body)).toMatchObject({
          status: 422,
          body: { errors: [{ path, message: expect.stringContaining(hint) }] },
        });
      }
      await Promise.all(
        [{ agent: 'Support', force: true }, { agent: 'billing' }].map((one) => t.belay.pause(one)),
      );
      const { items } = await t.belay.pauses();
      expect(items.map(({ agent, force }) => [agent, force]).sort()).toEqual([
        ['Support', undefined],
        ['billing', undefined],
      ]);
    });

    test("holds calls that are already queued, and starves no other agent's", async (t) => {
      const held = await times(3, () => t.refundRun(1, { name: `held-${Math.random()}` }));
      for (const { run } of held)
        await until(async () => (await t.belay.get(run.id)).waitingFor[0].kind === 'tool');
      const free = await t.refundRun(2);
      await t.belay.pause({ agent: 'held-*', tool: 'refund' });
      expect((await t.claimOne()).runId).toBe(free.run.id);
      expect(await t.claim()).toEqual([]);
      for (const { run } of held) await paused(t, run);
    });

    test('stops the model calls of a tenant, also those in a queue, and takes new runs', async (t) => {
      const gate = latch();
      const model = t.model(() => gate.then(says('hi')), 'narrow');
      const agent = await t.agent(model, { maxActiveSeconds: 600 });
      const runs = await times(3, () => t.start(agent));
      await until(() => model.requests.length === 2);
      const pause = await t.belay.pause({ tenant: true });
      runs.push(await t.start(agent));
      gate.open();
      await until(async () => {
        const now = await Promise.all(runs.map(({ id }) => t.belay.get(id)));
        return (
          now
            .map(({ status }) => status)
            .sort()
            .join() === 'completed,completed,waiting,waiting'
        );
      });
      expect(model.requests).toHaveLength(2);

      await t.belay.lift(pause.id);
      const ended = await Promise.all(runs.map(t.end));
      expect(ended.map(({ usage }) => usage.costUsd)).toEqual(['0.02', '0.02', '0.02', '0.02']);
    });

    test("lets nobody lift another's pause but an admin, and nobody the operator's", async (t, stack) => {
      const [ann, bob] = [
        await t.person('ann', ['developer']),
        await t.person('bob', ['approver']),
      ];
      const operators = request(
        stack.url,
        stack.adminKey,
        'POST',
        '/v1/pauses',
        { tenant: true },
        { 'belay-tenant': t.id },
      );
      const [anns, bobs, again] = await Promise.all(
        [ann, bob, bob].map(({ belay }) => belay.pause({ tool: 'refund' })),
      );
      expect([anns.id === bobs.id, again]).toEqual([false, bobs]);
      await expect(bob.belay.lift(anns.id)).rejects.toMatchObject({ code: 'forbidden' });
      await expect(t.belay.lift((await operators).body.id)).rejects.toMatchObject({
        code: 'forbidden',
      });
      await Promise.all([bob.belay.lift(bobs.id), t.belay.lift(anns.id)]);
      expect((await t.belay.pauses()).items).toMatchObject([{ tenant: true }]);
      expect((await t.api('POST', '/v1/pauses', {})).status).toBe(422);
    });

    test('cancels by filter, paused runs too', async (t) => {
      await t.belay.pause({ tool: 'refund' });
      const definition = { tools: [REFUND] };
      const made = await times(4, (i) =>
        t.refundRun(1, definition, { labels: { team: i < 3 ? 'a' : 'b' } }),
      );
      await until(async () => (await t.belay.runs({ status: 'waiting' })).items.length === 4);
      expect((await t.api('POST', '/v1/runs/cancel', { labels: {} })).body.errors).toMatchObject([
        { path: 'all' },
      ]);

      const { body: page } = await t.api('POST', '/v1/runs/cancel', {
        labels: { team: 'a' },
        limit: 2,
      });
      const { body: rest } = await t.api('POST', '/v1/runs/cancel', {
        labels: { team: 'a' },
        after: page.next,
      });
      expect([page.items.length, rest]).toMatchObject([2, { items: [{}], next: null }]);
      for (const { run } of made.slice(0, 3)) expect((await t.end(run)).status).toBe('cancelled');
      expect((await t.belay.get(made[3].run.id)).status).toBe('waiting');
      expect(await t.belay.cancelAll({ all: true })).toContainEqual({ id: made[3].run.id });
    });
  });
}
