import { randomUUID } from 'node:crypto';
import { Belay } from '@belay/sdk';
import { UnsecuredJWT } from 'jose';
import { ISSUER } from '../support/company.ts';
import { says } from '../support/provider.ts';
import { OVER_500, request } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

export function access(test) {
  describe('keys', () => {
    test('shows a key once, and stops it when it is revoked', async (t) => {
      const ann = await t.person('ann', ['viewer']);
      expect((await ann.api('GET', '/v1/me')).body).toMatchObject({
        tenant: t.id,
        actor: { name: 'ann' },
      });
      const listed = await t.api('GET', '/v1/keys');
      expect(listed.body.items.map(({ name }) => name)).toEqual(['admin', 'ann']);
      expect(listed.text).not.toMatch(/belay_|hash/);

      expect(await t.belay.revokeKey(ann.id)).toMatchObject({ revokedBy: { name: 'admin' } });
      for (const path of ['/v1/me', '/v1/runs', '/v1/approvals', '/v1/spend', '/v1/audit'])
        await until(async () => /revoked/.test((await ann.api('GET', path)).body.detail));
    });

    test('makes one key for a request that is repeated', async (t) => {
      const body = { name: 'ann', roles: ['viewer'], requestId: randomUUID() };
      const make = (more, by = t) => by.api('POST', '/v1/keys', { ...body, ...more });
      const [first, second] = await Promise.all([make(), make()]);
      expect([first.status, second.body]).toEqual([200, first.body]);
      const listed = await t.api('GET', '/v1/keys');
      expect(listed.body.items.map(({ name }) => name)).toEqual(['admin', 'ann']);
      expect(listed.text).not.toContain(body.requestId);

      const other = await make({}, await t.person('bob', ['admin']));
      expect([other.status, other.body.key === first.body.key]).toEqual([200, false]);
      expect((await make({ roles: ['admin'] })).status).toBe(409);
      expect((await make({ requestId: 'ann' })).status).toBe(422);
      await t.belay.revokeKey(first.body.id);
      expect((await make()).body.detail).toContain('revoked');
    });

    test('makes one key when the SDK loses an answer', async (t, { url }) => {
      let sent = 0;
      async function losingFirst(...args) {
        const response = await fetch(...args);
        if (++sent > 1) return response;
        await response.text();
        throw new TypeError('fetch failed');
      }
      const belay = new Belay({ url, key: t.key, fetch: losingFirst });
      const { key } = await belay.createKey({ name: 'ann', roles: ['viewer'] });
      expect([sent, (await t.belay.keys()).items.length]).toEqual([2, 2]);
      expect((await request(url, key, 'GET', '/v1/me')).body.actor.name).toBe('ann');
    });

    test('cuts the long poll of a revoked worker, which then gets no call', async (t) => {
      const worker = await t.person('worker', ['worker']);
      const poll = worker
        .api('POST', '/v1/tool-calls/claim', { tools: ['refund'], waitSeconds: 300 })
        .catch(() => ({ status: 'cut' }));
      await worker.api('GET', '/v1/me');
      await t.belay.revokeKey(worker.id);
      expect([401, 503, 'cut']).toContain((await poll).status);
      await t.refundRun(5);
      expect((await t.claimOne()).attempt).toBe(1);
    });

    test.overTime('stops a key when it expires', async (t, _stack, clock) => {
      const brief = await t.person('brief', ['viewer'], {
        expiresAt: new Date(clock.now() + 8000).toISOString(),
      });
      await clock.advance(8000);
      await until(async () => /expired/.test((await brief.api('GET', '/v1/me')).body.detail));
    });

    test('refuses a key whose limits would not hold', async (t) => {
      const pathOf = async (fields) =>
        (await t.api('POST', '/v1/keys', { name: 'k', ...fields })).body.errors[0].path;
      expect([
        await pathOf({ roles: ['admin'], agents: ['a'] }),
        await pathOf({ roles: ['viewer'], tools: ['a'] }),
        await pathOf({ roles: ['root'] }),
        await pathOf({ roles: ['viewer'], expiresAt: '2001-01-01' }),
      ]).toEqual(['roles', 'tools', 'roles[0]', 'expiresAt']);
    });

    test('holds a worker to its tools', async (t) => {
      const mailer = await t.person('mailer', ['worker'], { tools: ['mail_*'] });
      await t.refundRun(5);
      await t.claimOne({ claimId: 'shared' });
      const claim = (tools) =>
        mailer.api('POST', '/v1/tool-calls/claim', { tools, claimId: 'shared' });
      expect((await claim(['mail_send', 'refund'])).body).toMatchObject({
        status: 403,
        detail: expect.stringContaining('"refund"'),
      });
      expect((await claim(['mail_send'])).body).toEqual({ items: [] });
    });

    test("holds a program's runs and its claims to its agents", async (t) => {
      const shop = await t.person('shop', ['worker', 'caller'], {
        agents: ['shop'],
        tools: ['refund'],
      });
      const { run } = await t.refundRun(5);
      const { run: own } = await t.refundRun(5, { name: 'shop' });
      const { body } = await shop.api('POST', '/v1/tool-calls/claim', {
        tools: ['refund'],
        waitSeconds: 90,
        max: 10,
      });
      expect(body.items).toMatchObject([{ runId: own.id }]);
      await expect(shop.belay.start({ agent: run.agent, input: 'hi' })).rejects.toMatchObject({
        code: 'forbidden',
      });
    });

    test('holds a caller to its agents', async (t) => {
      await t.agent(t.model(says('hi')), { name: 'shop-help' });
      const shop = await t.person('shop', ['caller'], { agents: ['shop-*'] });
      const own = await shop.belay.wait(
        (await shop.belay.start({ agent: 'shop-help', input: 'hi' })).id,
      );
      const { run } = await t.refundRun(5);
      await expect(shop.belay.start({ agent: run.agent, input: 'hi' })).rejects.toMatchObject({
        code: 'forbidden',
      });
      await until(async () => (await t.belay.runs()).items.length === 2);
      expect((await shop.belay.runs()).items.map(({ id }) => id)).toEqual([own.id]);
      await until(async () => (await shop.api('GET', `/v1/runs/${own.id}/trace`)).status === 200);
    });

    test('lets the admin key alone act for another tenant', async (t, stack) => {
      const me = (key, tenant) =>
        request(stack.url, key, 'GET', '/v1/me', undefined, { 'belay-tenant': tenant });
      expect((await me(stack.adminKey, t.id)).body).toMatchObject({
        tenant: t.id,
        actor: { via: 'operator' },
      });
      expect([
        (await me(stack.adminKey, 'nobody')).status,
        (await me(t.key, 'default')).status,
      ]).toEqual([404, 403]);
    });
  });

  describe('OIDC', () => {
    const claimsOf = (t, more) => ({
      email: 'ann@example.com',
      org: { id: t.id },
      groups: ['finance'],
      ...more,
    });

    test('gives a token the roles of its groups, and records its name', async (t, stack) => {
      const token = await stack.company.token(claimsOf(t, { email_verified: 'true' }));
      const { run } = await t.refundRun(900, { policy: [{ ...OVER_500, approvers: ['finance'] }] });
      const [{ id }] = await t.pending(run);
      const { body } = await request(stack.url, token, 'POST', `/v1/approvals/${id}/decision`, {
        decision: 'approve',
      });
      expect(body).toMatchObject({
        status: 'decided',
        votes: [{ by: { name: 'ann@example.com', via: 'oidc' } }],
      });
      expect((await request(stack.url, token, 'GET', '/v1/keys')).status).toBe(403);
    });

    test('refuses every token that its issuer did not make for Belay', async (t, stack) => {
      const { token, newSigner } = stack.company;
      const tokens = await Promise.all([
        (await newSigner({ isPublished: false }))(claimsOf(t)),
        new UnsecuredJWT({ ...claimsOf(t), iss: ISSUER, aud: 'belay', exp: 4e9 }).encode(),
        ...[
          { exp: 1000 },
          { exp: undefined },
          { aud: 'other' },
          { iss: 'https://other.example.com' },
          { email: undefined },
          { email_verified: false },
          { email_verified: 'false' },
          { org: { id: 'no-such-tenant' } },
          { org: { id: '_system' } },
        ].map((change) => token(claimsOf(t, change))),
      ]);
      const answers = await Promise.all(
        tokens.map((one) => request(stack.url, one, 'GET', '/v1/approvals')),
      );
      expect(answers.map(({ status }) => status)).toEqual(tokens.map(() => 401));
      const roleless = await token(claimsOf(t, { groups: ['guests'] }));
      expect((await request(stack.url, roleless, 'GET', '/v1/approvals')).status).toBe(403);
    });

    test("follows a rotation of the issuer's keys, and tells an outage from a bad token", async (t, stack) => {
      const statusOf = async (token) =>
        (await request(stack.url, await token, 'GET', '/v1/me')).status;
      expect(await statusOf(stack.company.token(claimsOf(t)))).toBe(200);
      const rotated = await stack.company.newSigner();
      await until(async () => (await statusOf(rotated(claimsOf(t)))) === 200);
      expect(await statusOf(rotated(claimsOf(t, { aud: 'broken' })))).toBe(503);
    });
  });
}
