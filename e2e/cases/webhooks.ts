import { Webhook } from 'standardwebhooks';
import { WEBHOOK_SECRETS } from '../support/company.ts';
import { callsThenDone, hangs, says } from '../support/provider.ts';
import { newTenant, OVER_500, REFUND } from '../support/tenant.ts';
import { times, until } from '../support/waiting.ts';

async function hooked(stack) {
  const t = await newTenant(stack, 'hooked-');
  const posts = (path, type) =>
    stack.company.posts.filter(
      (post) => post.tenant === t.id && post.path === path && (!type || post.body.type === type),
    );
  return {
    ...t,
    posts,
    first: (path, type) => until(() => posts(path, type)[0]),
    slack: (words) => until(() => posts('/slack').find(({ raw }) => raw.includes(words))),
    answer: (script) =>
      stack.company.scripts.set(t.id, (post) =>
        post.path === '/plain' ? script(post) : undefined,
      ),
    deliveries: async (status) =>
      (await t.api('GET', `/v1/webhook-deliveries?status=${status}`)).body.items.filter(
        ({ webhook }) => webhook === 'plain',
      ),
  };
}

export function webhooks(test) {
  describe('webhooks', () => {
    test('tell of a pending approval and its escalation, signed with each secret', async (other, stack) => {
      const t = await hooked(stack);
      const note = '<!channel> <https://evil.example|click> *now*';
      const model = t.model(callsThenDone(['refund', { amount: 900, note }]));
      const policy = [
        { ...OVER_500, approvers: ['finance'], escalate: { afterSeconds: 1, to: ['cfo'] } },
      ];
      await other.pending((await other.refundRun(900, { policy })).run);
      const [approval] = await t.pending(
        await t.start(await t.agent(model, { tools: [REFUND], policy })),
      );

      const { raw, headers } = await t.first('/plain', 'approval.pending');
      for (const secret of WEBHOOK_SECRETS)
        expect(new Webhook(secret).verify(raw, headers)).toMatchObject({
          v: 1,
          tenant: t.id,
          timestamp: approval.createdAt,
          data: { id: approval.id, digest: approval.digest, tool: 'refund' },
        });
      expect(raw).not.toMatch('evil');
      await t.first('/plain', 'approval.escalated');

      const { body } = await t.slack('escalated');
      expect(body.text).not.toMatch('<');
      expect(body.blocks.map(({ text }) => text.type)).toEqual(Array(4).fill('plain_text'));
      expect(body.blocks.map(({ text }) => text.text).join()).toMatch(/finance, cfo.*<!channel>/);
      expect(stack.company.posts.filter(({ tenant }) => tenant === other.id)).toEqual([]);
    });

    test('tell of ended runs, by a condition, and of a budget threshold', async (_other, stack) => {
      const t = await hooked(stack);
      await t.belay.saveBudget('all', { usd: '1', thresholds: [1] });
      await t.run(await t.agent(t.model(says('private words'))));
      const failed = await t.run(await t.agent(t.model(says('hi')), { budget: { usd: '0' } }));
      await until(() => t.posts('/plain', 'run.ended').length >= 2);
      await t.first('/failures');
      expect(new Set(t.posts('/failures').map(({ body }) => body.data.id))).toEqual(
        new Set([failed.id]),
      );
      expect((await t.first('/plain', 'budget.threshold')).body.data).toMatchObject({
        budget: 'all',
        percent: 1,
      });
      await Promise.all([t.slack('has ended: budget_exceeded'), t.slack('has passed 1%')]);
      expect(
        t
          .posts('/plain')
          .map(({ raw }) => raw)
          .join(),
      ).not.toMatch('private words');
    });

    test('tell once of an open breaker, and quote no failure', async (t, stack) => {
      const down = t.model(() => ({ status: 503, body: { error: { message: 'private words' } } }));
      const agent = await t.agent([down, t.model(says('hi'))]);
      for (let i = 0; i < 5; i++) await t.run(agent);
      const told = () => stack.company.posts.filter(({ raw }) => raw.includes(down.name));
      await until(() => new Set(told().map(({ path }) => path)).size === 2);
      expect(new Set(told().map(({ headers }) => headers['webhook-id'])).size).toBe(2);
      expect(told().find(({ path }) => path === '/plain').body.data).toEqual({
        model: down.name,
        isOutOfCredit: false,
      });
    });

    test('tell of calls that no worker claims, and not of each', async (_other, stack) => {
      const t = await hooked(stack);
      await times(5, () => t.refundRun(5));
      expect((await t.first('/plain', 'tool.unclaimed')).body.data.tool).toBe('refund');
      await t.slack('No worker claims refund');
      // The calls may lie on both sides of a quarter of an hour.
      expect((await t.deliveries('delivered')).length).toBeLessThanOrEqual(2);
      expect((await t.claim()).length).toBeGreaterThan(0);
    });

    test('are retried under one id, and follow no redirect', async (_other, stack) => {
      const t = await hooked(stack);
      const answers = [
        [302, { location: '/elsewhere' }],
        [429, { 'retry-after': '1' }],
      ];
      t.answer(() => answers.shift());
      await t.run(await t.agent('echo'));
      const [delivery] = await until(
        async () => (await t.deliveries('delivered')).length > 0 && t.deliveries('delivered'),
      );
      expect(delivery).toMatchObject({ attempts: 3, lastError: 'It answered 429.' });
      expect(t.posts('/plain').map(({ headers }) => headers['webhook-id'])).toEqual(
        Array(3).fill(delivery.id),
      );
      expect(t.posts('/elsewhere')).toEqual([]);
    });

    test('are given up on 410, and can be sent again by hand', async (_other, stack) => {
      const t = await hooked(stack);
      t.answer(() => [410]);
      await t.run(await t.agent('echo'));
      const { id } = await until(async () => (await t.deliveries('failed'))[0]);
      t.answer(() => [200]);
      await t.api('POST', `/v1/webhook-deliveries/${id}/retry`);
      expect(await until(async () => (await t.deliveries('delivered'))[0])).toMatchObject({
        id,
        attempts: 2,
      });
    });
  });
}

export function crashedWebhooks(test) {
  test.alone('a webhook that was cut by SIGKILL is sent again', async (_other, stack) => {
    const t = await hooked(stack);
    t.answer(hangs);
    await t.run(await t.agent('echo'));
    const cut = await t.first('/plain');
    await stack.crash();
    t.answer(() => [200]);
    const { id } = await until(async () => (await t.deliveries('delivered'))[0]);
    expect([id, t.posts('/plain').at(-1).raw]).toEqual([cut.headers['webhook-id'], cut.raw]);
  });
}
