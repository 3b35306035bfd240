import { callsThenDone } from '../support/provider.ts';
import { REFUND, request } from '../support/tenant.ts';

/** Sends a dialog whose answer is lost, closes it, and then fills and sends it anew. */
async function twice(page, path, label, submit, fill = () => undefined) {
  const dialog = page.getByRole('dialog');
  await page.losesAnswerTo(path);
  await page.press(label);
  await fill(dialog);
  await page.press(submit, dialog);
  await page.sees('This may have been done', dialog);
  await page.press('Back');
  await page.press(label);
  await fill(dialog);
  await page.press(submit, dialog);
  await dialog.waitFor({ state: 'detached' });
}

export function once(test) {
  describe('a request that is sent twice', () => {
    test('pays once in the playground, whose button shows that it is busy', async (page, t) => {
      const paid = t.pay();
      const model = t.model(callsThenDone(['refund', { amount: 5 }]));
      await page.enter(
        t.key,
        `/agents/${await t.agent(model, { tools: [REFUND] })}?tab=playground`,
      );
      await page.getByLabel('Input', { exact: true }).fill('Refund me.');
      await page.getByLabel('Really run refund').check();
      const held = Promise.withResolvers();
      await page.route('**/v1/trials', held.resolve, { times: 1 });
      const run = page.getByRole('button', { name: 'Run', exact: true });
      await run.dblclick();
      const route = await held.promise;
      expect(await run.getAttribute('aria-busy')).toBe('true');
      await run.press('Enter');
      await route.fetch();
      await route.abort();
      await page.sees('This may have been done');
      await run.dblclick();
      await page.sees('Output', page.card('Trial'));
      expect([paid, page.writes.length]).toEqual([[5], 2]);

      await run.click();
      await page.sees('Output', page.card('Trial'));
      await run.click({ trial: true });
      const ids = page.writes.map((one) => one.postDataJSON().id);
      expect([ids.length, new Set(ids).size]).toEqual([3, 2]);
    });

    test('makes one fork, one run of a schedule and one key', async (page, t, stack) => {
      const agent = await t.agent('echo');
      const run = await t.run(agent);
      await page.enter(t.key, `/runs/${run.id}`);
      await twice(page, '/fork', 'Fork', 'Start the fork');
      await page.sees('Forked from');
      const [first, second] = page.writes.map((one) => one.postDataJSON().id);
      expect([first, (await t.belay.get(first)).forkedFrom]).toEqual([second, run.id]);

      const nightly = { agent, input: 'Go.', cron: '0 3 1 1 *', overlap: 'allow' };
      await t.belay.saveSchedule('nightly', nightly);
      await page.visit('/schedules');
      await twice(page, '/trigger', 'Run now', 'Run now');
      await page.sees('nightly started a run');
      expect((await t.api('GET', '/v1/schedules/nightly')).body.recentTicks).toHaveLength(1);

      await page.visit('/keys');
      await page.getByRole('table').waitFor();
      await twice(page, '/v1/keys', 'New key', 'Make the key', async (dialog) => {
        await dialog.getByLabel('Name', { exact: true }).fill('vera');
        await dialog.getByLabel('viewer:').check();
      });
      const key = await page.locator('.secret').innerText();
      expect((await t.belay.keys()).items.map(({ name }) => name)).toEqual(['admin', 'vera']);
      expect((await request(stack.url, key, 'GET', '/v1/me')).body.actor.name).toBe('vera');
    });
  });
}
