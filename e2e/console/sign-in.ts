import { newTenant, OVER_500 } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

export function signIn(test) {
  describe('signing in', () => {
    test('takes a key by keyboard, shows what its roles allow, and ends when it is revoked', async (page, t) => {
      const viewer = await t.person('vera', ['viewer']);
      await page.visit('/runs');
      await page.getByLabel('Key').fill('wrong');
      await page.keyboard.press('Enter');
      await page.getByRole('alert').waitFor();
      expect(await page.violations()).toEqual([]);
      await page.getByLabel('Key').fill(viewer.key);
      await page.keyboard.press('Enter');
      await page.sees('No runs yet');
      expect(
        await page.getByRole('navigation', { name: 'Sections' }).getByRole('link').allInnerTexts(),
      ).toEqual([
        'Overview',
        'Approvals',
        'Runs',
        'Threads',
        'Batches',
        'Spend',
        'Agents',
        'Policy',
        'MCP tools',
        'Experiments',
        'Schedules',
        'Audit',
      ]);
      await t.api('DELETE', `/v1/keys/${viewer.id}`);
      await page.sees('Your sign-in has expired or was revoked');
    });

    test('takes the key out of a link, and forgets it on signing out', async (page, t) => {
      await page.enter(t.key, '/keys');
      expect(page.url()).toMatch(/#\/keys$/);
      await page.press('Sign out');
      await page.reload();
      await page.sees('Sign in to Belay');
      expect(await page.evaluate('JSON.stringify([localStorage, sessionStorage])')).not.toContain(
        t.key,
      );
    });

    test("goes from a webhook's link through OIDC to the call, and names who decided", async (page, _t, stack) => {
      const t = await newTenant(stack, 'hooked-');
      const { run } = await t.refundRun(4000, { policy: [OVER_500] });
      const { body } = await until(() =>
        stack.company.posts.find(({ tenant, path }) => tenant === t.id && path === '/plain'),
      );
      await page.goto(body.url);
      await page.press('Continue with Acme');
      await page.sees('The sign-in failed (access_denied)');

      stack.issuer.person = { email: 'fay@acme.test', groups: ['finance'], tenant: t.id };
      await page.press('Continue with Acme');
      await page.press('Approve');
      await page.sees('by fay@acme.test');
      expect(page.url()).not.toContain('code=');
      const { items } = await t.belay.approvals({ runId: run.id, status: 'decided' });
      expect(items[0].votes).toMatchObject([{ by: { name: 'fay@acme.test', via: 'oidc' } }]);
    });
  });
}
