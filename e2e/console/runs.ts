import { readFileSync } from 'node:fs';
import { callsThenDone, inTurn, speech } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { latch, times, until } from '../support/waiting.ts';

const idIn = (page) => decodeURIComponent(/runs\/([^?]+)/.exec(page.url())[1]);
const isNow = (page, status) => page.sees(status, page.locator('.page-head'));

export function runs(test) {
  describe('runs', () => {
    test('are found by keyboard, filtered and paged', async (page, t) => {
      const agent = await t.agent('echo');
      const wanted = await t.run(agent, { input: 'Refund 4,000 euros', user: 'ana' });
      await times(60, (i) => t.run(agent, { input: `Hello ${i}` }));
      await until(async () => (await t.belay.runs({ limit: 100 })).items.length === 61);
      await page.enter(t.key, '/runs');
      await page.press('Show more');
      await page.sees('Refund 4,000 euros');
      expect(await page.locator('tbody tr').count()).toBe(61);
      await page.getByLabel('Status').selectOption('failed');
      await page.sees('No run matches');

      await page.getByRole('heading', { name: 'Runs' }).click();
      await page.keyboard.type('/4000\n');
      await page.sees('Refund 4,000 euros');
      expect(await page.locator('tbody tr').count()).toBe(1);
      await page.locator('tbody a').first().press('Enter');
      await page.card('Waterfall').waitFor();
      expect(idIn(page)).toBe(wanted.id);
    });

    test('show a failover, a repair and a child, beside the waterfall', async (page, t) => {
      const down = t.model(() => ({ status: 503, body: { error: { message: 'busy' } } }));
      const helper = await t.agent('echo', { name: 'helper' });
      const model = t.model(inTurn([['helper', { input: 'Look it up.' }]], '{}', '{"ok":true}'));
      const schema = { type: 'object', required: ['ok'], properties: { ok: { type: 'boolean' } } };
      const agent = await t.agent([down, model], { delegates: [helper], output: { schema } });
      const run = await t.run(agent);
      await page.enter(t.key, `/runs/${run.id}`);
      for (const text of [down.name, 'The output broke its contract'])
        await page.sees(text, page.card('Conversation'));
      for (const text of [`chat ${model.name}`, 'execute_tool helper'])
        await page.sees(text, page.card('Waterfall'));
      const [download] = await Promise.all([page.waitForEvent('download'), page.press('Export')]);
      expect(JSON.parse(readFileSync(await download.path(), 'utf8')).run.id).toBe(run.id);
      await page.card('Conversation').getByRole('link', { name: /^run/ }).click();
      await page.sees('Parent');
      expect((await t.belay.get(idIn(page))).parentRunId).toBe(run.id);
    });

    test('show words as they are said, and can be cancelled', async (page, t) => {
      const watched = latch();
      const model = t.model(() => ({ pieces: speech(watched, 'Let me ', 'think', latch()) }));
      const run = await t.start(await t.agent(model));
      await page.enter(t.key, `/runs/${run.id}`);
      await page.sees('Input', page.card('Conversation'));
      watched.open();
      await page.sees('Let me think');
      await page.act('Cancel run');
      await isNow(page, 'cancelled');
      expect((await t.belay.get(run.id)).status).toBe('cancelled');
    });

    test('are resumed and forked, and pay once', async (page, t) => {
      const paid = t.pay();
      const refused = { status: 400, body: { error: { message: 'no' } } };
      const model = t.model(inTurn([['refund', { amount: 5 }]], refused, 'Paid.'));
      const failed = await t.run(await t.agent(model, { tools: [REFUND] }));
      await page.enter(t.key, `/runs/${failed.id}`);
      await page.act('Resume');
      await page.sees('Resumes');
      await isNow(page, 'completed');

      const other = t.model(callsThenDone(['refund', { amount: 5 }]));
      await page.visit(`/runs/${failed.id}`);
      await isNow(page, 'failed');
      await page.act('Fork', { Models: other.name, Instructions: 'Be brief.' }, 'Start the fork');
      await page.sees('The recorded result, with no new call');
      await isNow(page, 'completed');
      expect([paid, other.requests[0].messages[0].content]).toEqual([[5], 'Be brief.']);
    });

    test('show a call that waits for its twin, and is then not made', async (page, t) => {
      const refund = ['refund', { amount: 5 }];
      const model = t.model(inTurn([refund, refund], 'Paid.'));
      const run = await t.start(await t.agent(model, { tools: [REFUND] }));
      await page.enter(t.key, `/runs/${run.id}`);
      const states = () => page.locator('.call .badge').allInnerTexts();
      await page.sees('It waits for an earlier call');
      expect(await states()).toEqual(['running', 'deferred']);
      await t.settle(await t.claimOne(), { result: 'paid' });
      await page.sees('The recorded result, with no new call');
      expect(await states()).toEqual(['succeeded', 'not run again']);
    });

    test('of a workflow show as a graph, and take an answer', async (page, t) => {
      t.pay();
      const lanes = [
        { when: 'steps.ok', steps: [{ id: 'pay', tool: 'refund', arguments: { amount: 900 } }] },
        { steps: [{ id: 'rest', sleep: 1 }] },
      ];
      const steps = [
        { id: 'ok', ask: 'Shall I pay?', schema: { type: 'boolean' } },
        { branch: lanes },
      ];
      const run = await t.start(await t.workflow(steps, { tools: [REFUND], policy: [OVER_500] }));
      await page.enter(t.key, `/runs/${run.id}`);
      await page.getByLabel('Answer').selectOption('true');
      await page.press('Send the answer');
      await page.sees('waiting', page.locator('.node', { hasText: 'tool: pay' }));
      expect(await page.locator('.node:not(.reached)').allInnerTexts()).toEqual([
        expect.stringContaining('sleep: rest'),
      ]);
      expect(await page.violations()).toEqual([]);
      await page.follow('Decide');
      await page.press('Approve');
      expect((await t.end(run)).output).toBe('paid');
    });
  });
}
