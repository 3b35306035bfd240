import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { callsThenDone } from '../support/provider.ts';
import { REFUND, request } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const EMPTY = {
  '/': 'No call waits for a decision',
  '/approvals': 'No approval is pending',
  '/runs': 'No runs yet',
  '/spend': 'No budget is set',
  '/agents': 'No agent is saved',
  '/experiments': 'No experiments yet',
  '/threads': 'No threads',
  '/batches': 'No batches',
  '/policy': 'No agent has a limit',
  '/schedules': 'No schedules',
  '/audit': 'Nothing is recorded here',
  '/nowhere': 'The console has no such page',
};

export function operating(test) {
  describe('operating', () => {
    test('says what is empty, loading, missing or out of reach', async (page, t) => {
      await page.enter(t.key);
      for (const [path, text] of Object.entries(EMPTY)) {
        await page.visit(path);
        await page.sees(text);
      }
      await page.visit('/runs/nobody');
      expect(await page.getByRole('alert').innerText()).toContain('nobody');

      const asked = Promise.withResolvers();
      await page.route('**/v1/keys*', asked.resolve, { times: 1 });
      await page.follow('Keys');
      await page.getByLabel('Loading').waitFor();
      await page.context().setOffline(true);
      await (await asked.promise).abort();
      await page.sees('Belay does not answer');
      await page.context().setOffline(false);
      await page.sees('admin', page.getByRole('table'));
    });

    test('pauses everything, and lifts the pause', async (page, t) => {
      const agent = await t.agent('echo');
      await page.enter(t.key);
      await page.act('Pause', { Reason: 'Friday' });
      await page.sees('Paused: everything.');
      const run = await t.start(agent);
      await t.waitFor(run, 'pause');
      await page.act('Lift');
      expect((await t.end(run)).status).toBe('completed');
    });

    test('sets a budget that then holds, and downloads the spend', async (page, t) => {
      t.pay();
      const { run } = await t.refundRun(5);
      const { agent } = await t.end(run);
      await page.enter(t.key, '/spend');
      await page.sees(agent);
      const [file] = await Promise.all([page.waitForEvent('download'), page.press('Download CSV')]);
      expect(readFileSync(await file.path(), 'utf8')).toContain(agent);
      await page.act('New budget', { Name: 'tight', 'Cap in tokens': '1' }, 'Save');
      expect((await t.run(agent)).error.code).toBe('budget_exceeded');
      await page.visit('/');
      await page.sees('budget exceeded', page.card('Failures by cause'));
    });

    test('compares versions, rolls back, and tries an agent without paying', async (page, t) => {
      const paid = t.pay();
      const model = t.model(callsThenDone(['refund', { amount: 5 }]));
      for (const manner of ['kind', 'brief'])
        await t.agent(model, { name: 'clerk', tools: [REFUND], instructions: `Be ${manner} now.` });
      await page.enter(t.key, '/agents');
      await page.follow('clerk');
      await page.follow('Versions');
      expect([
        await page.locator('del').innerText(),
        await page.locator('ins').innerText(),
      ]).toEqual(['kind', 'brief']);
      await page.act('Make live');
      await page.follow('Playground');
      await page.getByLabel('Input', { exact: true }).fill('Refund me.');
      await page.getByLabel('What refund gives').fill('as if paid');
      await page.press('Run');
      await page.sees('Output', page.card('Trial'));
      expect([paid, model.requests.at(-1).results]).toEqual([[], ['as if paid']]);
      expect((await t.run('clerk')).agentVersion).toBe(1);
    });

    test('marks a draft, and says what a repeated call does', async (page, t) => {
      const tools = [
        REFUND,
        { ...REFUND, name: 'look', readOnly: true },
        { ...REFUND, name: 'add', repeatable: true },
      ];
      await t.agent('echo', { name: 'clerk', tools });
      await t.api('PUT', '/v1/agents/clerk?from=run', { name: 'clerk', models: ['echo'] });
      await page.enter(t.key, '/agents/clerk');
      await page.sees('is refused', page.getByRole('row', { name: /^refund/ }));
      await page.sees('only reads', page.getByRole('row', { name: /^look/ }));
      await page.sees('runs again', page.getByRole('row', { name: /^add/ }));
      await page.follow('Versions');
      await page.sees('draft', page.getByRole('row', { name: /^v2/ }));
      expect(await page.card('Versions').locator('.badge').allInnerTexts()).toEqual([
        'draft',
        'live',
      ]);
    });

    test('runs, pauses and deletes a schedule', async (page, t) => {
      await t.belay.saveSchedule('nightly', {
        agent: await t.agent('echo'),
        input: 'Go.',
        cron: '0 3 1 1 *',
      });
      await page.enter(t.key, '/schedules');
      await page.act('Run now');
      await until(async () => (await t.belay.runs()).items[0]);
      await page.act('Pause', { Reason: 'Holiday' });
      await page.sees('Holiday');
      await page.act('Delete');
      await page.sees('No schedules');
    });

    test('makes a key that it shows once, and revokes it', async (page, t, stack) => {
      await page.enter(t.key, '/keys');
      await page.press('New key');
      await page.getByLabel('Name').fill('vera');
      await page.getByLabel('viewer:').check();
      expect(await page.violations()).toEqual([]);
      await page.press('Make the key');
      const key = await page.locator('.secret').innerText();
      const me = () => request(stack.url, key, 'GET', '/v1/me');
      expect((await me()).body.roles).toEqual(['viewer']);
      await page.press('Revoke', page.getByRole('row', { name: /vera/ }));
      await page.press('Revoke', page.getByRole('dialog'));
      await until(async () => (await me()).status === 401);
    });

    test('shows the operator a dead letter as text, and any tenant', async (page, t, stack) => {
      const garbage = `${'.'.repeat(1000)}<img src=x id=planted> ${randomUUID()}`;
      await stack.topics.send('tasks', garbage);
      await page.enter(stack.adminKey, '/dead-letters');
      await page.getByText(/^[\d,]+ bytes$/).click();
      await page.sees(garbage);
      expect([await page.violations(), await page.locator('#planted').count()]).toEqual([[], 0]);
      await page.act('Delete');
      await page.sees('No dead letters');
      const run = await t.run(await t.agent('echo'), { input: 'Only theirs' });
      await page.act('Tenant: default', { Tenant: t.id }, 'Switch');
      await page.sees(run.output);
    });
  });
}
